//! This module finds and removes orphans, which are containers that a killed process left in
//! Docker.
//!
//! A container that was started ends when its process's connection drops. A container that was
//! created but never started would stay forever.

use std::collections::HashMap;
use std::time::Duration;

use bollard::query_parameters::ListContainersOptions;
use jiff::Timestamp;

use super::container::remove_container;
use super::engine::{Engine, LABEL};
use super::error::SandboxError;
use crate::sync::lock;

const SEARCH_INTERVAL: Duration = Duration::from_secs(5);
/// No living process takes this long between creating a container and starting it.
const STALE_AFTER_SECONDS: i64 = 3600;

/// The conditions that make a container an orphan, unless this process is using it.
struct OrphanFilter<'a> {
    /// The container has this label, which is written as `name` or `name=value`.
    label: &'a str,
    /// If this is set, the container was never started.
    only_unstarted: bool,
    /// If this is set, the container was created before this Unix time.
    created_before: Option<i64>,
}

impl Engine {
    /// Labels this engine's containers with a worker's name, and removes the containers that
    /// earlier workers of that name left. Returns how many it found.
    ///
    /// It also starts a task that goes on looking for such containers.
    pub async fn claim_worker_name(&mut self, worker: &str) -> Result<usize, SandboxError> {
        self.owner = format!("worker:{worker}");
        let label = format!("{LABEL}={}", self.owner);

        let filter = OrphanFilter { label: &label, only_unstarted: false, created_before: None };
        let removed = self.remove_orphans(&filter).await?;

        tokio::spawn(self.clone().remove_late_orphans(label));
        Ok(removed)
    }

    /// Removes the containers that any process created long before `now` and never started. Returns
    /// how many it found.
    pub(crate) async fn remove_stale_containers(
        &self,
        now: Timestamp,
    ) -> Result<usize, SandboxError> {
        let created_before = Some(now.as_second() - STALE_AFTER_SECONDS);
        let filter = OrphanFilter { label: LABEL, only_unstarted: true, created_before };
        self.remove_orphans(&filter).await
    }

    /// Docker finishes creating a container even if the process that asked for it was killed, and
    /// lists the container only then. So one search is not enough, and this one never ends.
    async fn remove_late_orphans(self, label: String) {
        let filter = OrphanFilter { label: &label, only_unstarted: true, created_before: None };
        loop {
            tokio::time::sleep(SEARCH_INTERVAL).await;
            let removed = self.remove_orphans(&filter).await;
            tracing::debug!(?removed, "looked for orphans");
        }
    }

    async fn remove_orphans(&self, filter: &OrphanFilter<'_>) -> Result<usize, SandboxError> {
        let mut filters = HashMap::from([("label".to_owned(), vec![filter.label.to_owned()])]);
        if filter.only_unstarted {
            filters.insert("status".to_owned(), vec!["created".to_owned()]);
        }
        let options =
            ListContainersOptions { all: true, filters: Some(filters), ..Default::default() };

        let mut removed = 0;
        for container in self.docker.list_containers(Some(options)).await? {
            if let (Some(created), Some(cutoff)) = (container.created, filter.created_before)
                && created >= cutoff
            {
                continue;
            }
            let Some(name) = container.names.iter().flatten().next() else {
                continue;
            };
            let name = name.trim_start_matches('/');
            if !lock(&self.containers_in_use).contains(name) {
                remove_container(self, name.to_owned());
                removed += 1;
            }
        }
        Ok(removed)
    }
}
