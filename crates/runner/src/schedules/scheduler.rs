//! This module is the loop that watches the clock. It notes which runs are due, advances each
//! unfinished run, and applies the retention period.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_store::{Store, StoreError};
use futures::StreamExt;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::Instant;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::notes::{ScheduleNotes, TimeNote, belongs_to, name_run};
use super::probe_job::ProbeJob;
use super::retention::remove_old_runs;
use super::schedule::{CheckedSchedule, check_schedules};
use super::scheduled_run::{ScheduledRun, ScheduledRunState};
use crate::grid::GridClient;
use crate::settings::{Settings, SettingsError};

/// While a run is unfinished, the store is read this many times in each lease.
const POLLS_PER_LEASE: u32 = 12;
const MAX_TIME_BETWEEN_CLEANUPS: Duration = Duration::from_hours(1);

/// One coordinator's share in the work of the schedules.
pub(crate) struct Scheduler<'a> {
    context: SchedulerContext<'a>,
    schedules: Vec<CheckedSchedule<'a>>,
}

impl<'a> Scheduler<'a> {
    /// Checks the schedules in the settings. `client` must reach a coordinator over `store`.
    pub(crate) fn new(
        settings: &'a Settings,
        store: Store,
        client: GridClient,
        lease: Duration,
        clock: Clock,
    ) -> Result<Self, SettingsError> {
        let schedules = check_schedules(settings, clock.now())?;
        let notes = ScheduleNotes::new(&store);
        let context = SchedulerContext { settings, store, notes, client, clock, lease };
        Ok(Self { context, schedules })
    }

    /// Runs the schedules for ever. It blocks on the store, so it must have a thread to itself.
    pub(crate) async fn run(&self) -> Infallible {
        let (sender, receiver) = mpsc::unbounded_channel::<ProbeJob>();
        let probing = UnboundedReceiverStream::new(receiver)
            .for_each_concurrent(None, |job| job.run(&self.context));
        futures::future::join(self.watch_clock(&sender), probing).await.0
    }

    async fn watch_clock(&self, probe_jobs: &UnboundedSender<ProbeJob>) -> Infallible {
        let SchedulerContext { settings, store, clock, .. } = &self.context;
        let mut next_cleanup = Instant::now();
        loop {
            let pause = self.advance_schedules(probe_jobs).await;

            if let Some(retention) = settings.retention
                && next_cleanup <= Instant::now()
            {
                next_cleanup = Instant::now() + retention.min(MAX_TIME_BETWEEN_CLEANUPS);
                if let Err(error) = remove_old_runs(store, retention, clock.now()) {
                    tracing::warn!(cause = %error, "old runs were not removed");
                }
            }
            tokio::time::sleep(pause).await;
        }
    }

    /// Advances every schedule by one step, and returns how long to wait before doing so again.
    pub(super) async fn advance_schedules(
        &self,
        probe_jobs: &UnboundedSender<ProbeJob>,
    ) -> Duration {
        let lease = self.context.lease;
        let mut pause = lease;
        for schedule in &self.schedules {
            match self.advance_runs(schedule, probe_jobs).await {
                Ok(ScheduledRunState::Unfinished) => pause = pause.min(lease / POLLS_PER_LEASE),
                Ok(ScheduledRunState::Announced) => {}
                Err(error) => {
                    tracing::warn!(schedule = schedule.name, cause = error.to_string(), "held up");
                }
            }

            let now = self.context.clock.now();
            if let Some(next) = schedule.due_times.next_after(now) {
                pause = pause.min(next.duration_since(now).unsigned_abs());
            }
        }
        pause
    }

    /// Advances the schedule's runs, oldest first. The result is `Unfinished` if any of them is.
    async fn advance_runs(
        &self,
        schedule: &CheckedSchedule<'_>,
        probe_jobs: &UnboundedSender<ProbeJob>,
    ) -> Result<ScheduledRunState, ScheduleError> {
        let due = self.record_due_runs(schedule)?;
        let announced: BTreeSet<String> = self.context.notes.notices.names()?.into_iter().collect();

        let mut oldest_unfinished = None;
        for name in due.difference(&announced) {
            let run = ScheduledRun { context: &self.context, schedule, name, probe_jobs };
            if run.advance(oldest_unfinished).await? == ScheduledRunState::Unfinished {
                oldest_unfinished.get_or_insert(name.as_str());
            }
        }
        Ok(match oldest_unfinished {
            Some(_) => ScheduledRunState::Unfinished,
            None => ScheduledRunState::Announced,
        })
    }

    /// Notes the run that has just become due, if any, and returns all the schedule's noted runs.
    fn record_due_runs(&self, schedule: &CheckedSchedule) -> Result<BTreeSet<String>, StoreError> {
        let firings = &self.context.notes.firings;
        let mut runs: BTreeSet<String> =
            firings.names()?.into_iter().filter(|run| belongs_to(run, schedule.name)).collect();

        if let Some(due) = schedule.due_times.recently_due(self.context.clock.now()) {
            let run = name_run(schedule.name, due);
            if runs.insert(run.clone()) {
                firings.create(&run, &TimeNote { at: due })?;
            }
        }
        Ok(runs)
    }
}
