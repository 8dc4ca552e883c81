//! This module removes the versions of a harness that a command installed only for its own use.

use std::sync::atomic::Ordering;

use super::active_run::{SessionContext, TrialHost};
use super::error::SessionError;
use crate::arms::ArmError;
use crate::events::ProgressEvent;
use crate::planning::PlanError;

/// The installs of one harness that a session has made since some moment.
pub(crate) struct InstallCleanup<'a> {
    context: &'a SessionContext,
    harness: &'a str,
    earlier_versions: Vec<String>,
}

impl<'a> InstallCleanup<'a> {
    /// Notes what is installed now. On a grid, it makes later plans tell the workers to do the same.
    pub(super) async fn begin(
        context: &'a SessionContext,
        harness: &'a str,
    ) -> Result<Self, SessionError> {
        let mut earlier_versions = Vec::new();
        match &context.host {
            TrialHost::Remote(_) => context.has_temporary_installs.store(true, Ordering::Relaxed),
            TrialHost::Local { docker, .. } => {
                let inventory = docker.installer.inventory().await;
                let inventory =
                    inventory.map_err(|error| PlanError::Arm(ArmError::Install(error)))?;
                let of_harness = inventory.into_iter().filter(|found| found.harness == harness);
                earlier_versions.extend(of_harness.map(|found| found.version));
            }
        }
        Ok(Self { context, harness, earlier_versions })
    }

    /// Removes the versions that have been installed on this machine, apart from `kept`.
    pub(crate) async fn remove_all_but(&self, kept: Option<&str>) {
        let TrialHost::Local { docker, .. } = &self.context.host else { return };
        // A volume cannot be removed until the containers that used it are gone.
        docker.wait_for_cleanup().await;
        let pruning = docker.installer.prune(
            |found| {
                found.harness == self.harness
                    && !self.earlier_versions.contains(&found.version)
                    && kept != Some(&found.version)
            },
            false,
        );
        if let Err(error) = pruning.await {
            let warning =
                format!("an install was not removed ({error}); run `canarygrid harnesses prune`");
            self.context.events.send(ProgressEvent::Warning(warning));
        }
    }
}
