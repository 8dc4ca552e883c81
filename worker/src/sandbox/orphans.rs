//! Finding the containers that a killed process left.
//!
//! One that was started ends with its process's connection. One that was only made stays for good.

use std::time::Duration;

use bollard::query_parameters::ListContainersOptions;

use super::{Container, Engine, LABEL, SandboxError};
use crate::locked;

const SWEEP_PERIOD: Duration = Duration::from_secs(5);
/// No living process takes this long between making a container and starting it.
const STALE_SECONDS: i64 = 3600;
const NEVER_STARTED: (&str, &str) = ("status", "created");

impl Engine {
    /// Takes a worker's name, and from now on removes what earlier workers of that name left.
    /// Counts those that it finds at once.
    pub async fn succeed(&mut self, worker: &str) -> Result<usize, SandboxError> {
        self.owner = format!("worker:{worker}");
        let label = format!("{LABEL}={}", self.owner);
        let orphans = self.remove_orphans([("label", &label)], i64::MAX).await?;
        tokio::spawn(self.clone().keep_sweeping(label));
        Ok(orphans)
    }

    /// Docker finishes making a container whose maker was killed, and lists it only then.
    async fn keep_sweeping(self, label: String) {
        loop {
            tokio::time::sleep(SWEEP_PERIOD).await;
            let swept = self.remove_orphans([("label", &label), NEVER_STARTED], i64::MAX).await;
            tracing::debug!(?swept, "looked for orphans");
        }
    }

    /// Removes the containers that any process made long ago and never started, and counts them.
    pub(crate) async fn remove_stale_containers(&self) -> Result<usize, SandboxError> {
        let cutoff = jiff::Timestamp::now().as_second() - STALE_SECONDS;
        self.remove_orphans([("label", LABEL), NEVER_STARTED], cutoff).await
    }

    async fn remove_orphans<const N: usize>(
        &self,
        filters: [(&str, &str); N],
        made_before: i64,
    ) -> Result<usize, SandboxError> {
        let filters = filters.map(|(key, value)| (key.to_owned(), vec![value.to_owned()]));
        let options = ListContainersOptions {
            all: true,
            filters: Some(filters.into()),
            ..Default::default()
        };
        let found = self.docker.list_containers(Some(options)).await?.into_iter();
        let names = found
            .filter(|it| it.created < Some(made_before))
            .filter_map(|it| Some(it.names?.first()?.trim_start_matches('/').to_owned()))
            .filter(|name| !locked(&self.held).contains(name));
        Ok(names.map(|name| drop(Container { engine: self.clone(), name })).count())
    }
}
