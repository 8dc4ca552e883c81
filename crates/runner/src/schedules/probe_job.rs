//! This module runs the probes of a scheduled run, which is its only step that takes minutes.
//!
//! A job runs beside the scheduler's loop, and renews its turn for as long as it lives. If its
//! coordinator dies, the turn passes to another, which runs the probes again.

use std::convert::Infallible;

use canarygrid_analysis::ProbesByArm;
use canarygrid_store::{Plan, RunOptions};

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::notes::RunStep;
use super::schedule::{build_request, prepare_probes};
use crate::experiments::run_probes::{mark_not_ended, mark_unfinished};
use crate::planning::PlanError;
use crate::session::Session;
use crate::settings::ScheduleSettings;

/// This is well within a turn, and seldom enough that a long wait leaves few notes.
const LEASES_PER_RENEWAL: u32 = 3;

/// The probes of one scheduled run, for which this coordinator has the turn.
pub(super) struct ProbeJob {
    /// This holds the settings as they were when the job was made.
    pub(super) context: SchedulerContext,
    pub(super) run: String,
    pub(super) entry: ScheduleSettings,
    pub(super) plan: Plan,
    /// The probes get the priority and the workers that the run had.
    pub(super) options: RunOptions,
}

impl ProbeJob {
    /// Runs the probes and stores their findings. After an error, the next turn tries again.
    pub(super) async fn run(self) {
        let context = &self.context;
        let result = tokio::select! {
            result = self.find_and_store(context) => result,
            never = self.keep_turn(context) => match never {},
        };
        if let Err(error) = result {
            tracing::warn!(run = self.run, cause = error.to_string(), "the probes are held up");
        }
    }

    async fn find_and_store(&self, context: &SchedulerContext) -> Result<(), ScheduleError> {
        let records = context.store.run(&self.run)?.probes();
        records.put(&mark_not_ended(&self.plan))?;
        let found = self.find(context).await;
        records.put(&found.unwrap_or_else(|reason| mark_unfinished(&self.plan, &reason)))?;
        Ok(())
    }

    async fn find(&self, context: &SchedulerContext) -> Result<ProbesByArm, String> {
        // Findings on other arms than the run's would be taken for those of its own.
        if let Some(change) =
            self.find_changed_arm(context).await.map_err(|error| error.to_string())?
        {
            return Err(format!("the settings of {change} changed while the run was under way"));
        }
        let probes = prepare_probes(&self.entry, &context.settings, Some(&self.plan))
            .map_err(|error| error.to_string())?;
        let copies = tempfile::tempdir().map_err(|error| format!("a temporary folder: {error}"))?;
        let session =
            Session::on_grid(context.client.clone(), self.options.clone(), context.clock.clone());

        let found = probes.find(&session, &self.plan, copies.path()).await;
        found.ok_or_else(|| "they were interrupted".to_owned())
    }

    async fn find_changed_arm(
        &self,
        context: &SchedulerContext,
    ) -> Result<Option<&str>, PlanError> {
        let request = build_request(&self.entry, &context.settings, Some(&self.plan))?;
        let (current, _inputs) = request.into_plan(None, Some(&self.plan), &context.clock).await?;
        let changed = self.plan.arms.iter().find(|arm| !current.arms.contains(arm));
        Ok(changed.map(|arm| arm.name.as_str()))
    }

    async fn keep_turn(&self, context: &SchedulerContext) -> Infallible {
        loop {
            tokio::time::sleep(context.lease * LEASES_PER_RENEWAL).await;
            let renewed = context.notes.renew_turn(&self.run, RunStep::Probe, context.clock.now());
            if let Err(error) = renewed {
                tracing::warn!(run = self.run, cause = %error, "the probes' turn was not renewed");
            }
        }
    }
}
