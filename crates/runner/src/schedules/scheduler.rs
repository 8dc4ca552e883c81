//! This module is the loop that watches the clock. It notes which runs are due, advances each
//! unfinished run, posts the notices, and applies the retention period.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_store::Store;
use futures::StreamExt;
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::firing::{record_due_runs, select_runs};
use super::notes::{Firing, ScheduleNotes};
use super::posting::post_notices;
use super::probe_job::ProbeJob;
use super::readiness::Obstacles;
use super::retention::remove_old_runs;
use super::schedule::{CheckedSchedule, check_schedules};
use super::scheduled_run::{ScheduledRun, ScheduledRunState};
use crate::grid::GridClient;
use crate::settings::{Settings, SettingsError};

/// While a run is unfinished, or no worker can take a schedule, the loop runs this often in each lease.
const POLLS_PER_LEASE: u32 = 12;
const MAX_TIME_BETWEEN_CLEANUPS: Duration = Duration::from_hours(1);

/// One coordinator's share in the work of the schedules.
pub(crate) struct Scheduler {
    context: SchedulerContext,
    schedules: Vec<CheckedSchedule>,
    pub(crate) obstacles: Obstacles,
}

impl Scheduler {
    /// Checks the schedules in the settings. `client` must reach a coordinator over `store`.
    pub(crate) fn new(
        settings: Arc<Settings>,
        store: Store,
        client: GridClient,
        lease: Duration,
        clock: Clock,
    ) -> Result<Self, SettingsError> {
        let started_at = clock.now();
        let schedules = check_schedules(&settings, started_at)?;
        let notes = ScheduleNotes::new(&store);
        let context = SchedulerContext {
            settings,
            store,
            notes,
            client,
            clock,
            started_at,
            lease,
            own_url: None,
        };
        Ok(Self { context, schedules, obstacles: Obstacles::default() })
    }

    /// Makes notices link to the dashboard at `url`, unless the settings give another address.
    pub(crate) fn linking_to(mut self, url: Option<String>) -> Self {
        self.context.own_url = url;
        self
    }

    /// Runs the schedules for ever, with each new version of the settings that arrives in `updates`.
    /// It blocks on the store, so it must have a thread to itself.
    pub(crate) async fn run(mut self, updates: watch::Receiver<Arc<Settings>>) -> Infallible {
        let (sender, receiver) = mpsc::unbounded_channel::<ProbeJob>();
        let probing =
            UnboundedReceiverStream::new(receiver).for_each_concurrent(None, ProbeJob::run);
        futures::future::join(self.watch_clock(&sender, updates), probing).await.0
    }

    async fn watch_clock(
        &mut self,
        probe_jobs: &UnboundedSender<ProbeJob>,
        mut updates: watch::Receiver<Arc<Settings>>,
    ) -> Infallible {
        let mut next_cleanup = Instant::now();
        loop {
            let pause = self.advance_schedules(probe_jobs).await.min(self.check_workers().await);

            let SchedulerContext { settings, store, clock, .. } = &self.context;
            if let Some(retention) = settings.retention
                && next_cleanup <= Instant::now()
            {
                next_cleanup = Instant::now() + retention.min(MAX_TIME_BETWEEN_CLEANUPS);
                if let Err(error) = remove_old_runs(store, retention, clock.now()) {
                    tracing::warn!(cause = %error, "old runs were not removed");
                }
            }

            tokio::select! {
                () = tokio::time::sleep(pause) => {}
                Ok(()) = updates.changed() => self.adopt(Arc::clone(&updates.borrow_and_update())),
            }
        }
    }

    fn adopt(&mut self, settings: Arc<Settings>) {
        match check_schedules(&settings, self.context.clock.now()) {
            Ok(schedules) => (self.schedules, self.context.settings) = (schedules, settings),
            Err(error) => tracing::warn!(cause = %error, "the schedules stay as they were"),
        }
    }

    /// Finds the schedules that no worker can take, and returns how long to wait before looking again.
    async fn check_workers(&mut self) -> Duration {
        let mut pause = self.context.lease;
        for schedule in &mut self.schedules {
            let result = self.obstacles.update(&self.context, schedule).await;
            warn_if_held_up(schedule, result);
            if self.obstacles.find(&schedule.name).is_some() {
                pause = self.context.lease / POLLS_PER_LEASE;
            }
        }
        pause
    }

    /// Advances every schedule by one step, and returns how long to wait before doing so again.
    pub(super) async fn advance_schedules(
        &mut self,
        probe_jobs: &UnboundedSender<ProbeJob>,
    ) -> Duration {
        let context = &self.context;
        let mut pause = context.lease;
        for schedule in &mut self.schedules {
            // A package index that is down must not hold up the runs that are under way.
            let recorded = record_due_runs(context, schedule).await;
            warn_if_held_up(schedule, recorded);
            match advance_runs(context, schedule, probe_jobs).await {
                Ok(ScheduledRunState::Unfinished) => {
                    pause = pause.min(context.lease / POLLS_PER_LEASE)
                }
                result => warn_if_held_up(schedule, result.map(drop)),
            }
            warn_if_held_up(schedule, post_notices(context, schedule).await);

            let now = context.clock.now();
            if let Some(next) = schedule.due_times.next_after(now) {
                pause = pause.min(next.duration_since(now).unsigned_abs());
            }
        }
        pause
    }
}

/// Advances the schedule's runs, oldest first. The result is `Unfinished` if any of them is.
async fn advance_runs(
    context: &SchedulerContext,
    schedule: &CheckedSchedule,
    probe_jobs: &UnboundedSender<ProbeJob>,
) -> Result<ScheduledRunState, ScheduleError> {
    let ScheduleNotes { firings, notices, .. } = &context.notes;
    let mut due = select_runs(firings.names()?, &schedule.name);
    let announced = notices.names()?;
    due.retain(|run| announced.binary_search(run).is_err());

    let mut oldest_unfinished = None;
    for name in &due {
        let Some(Firing { release, .. }) = firings.read(name)? else { continue };
        let run = ScheduledRun { context, schedule, name, release, probe_jobs };
        if run.advance(oldest_unfinished).await? == ScheduledRunState::Unfinished {
            oldest_unfinished.get_or_insert(name.as_str());
        }
    }
    Ok(match oldest_unfinished {
        Some(_) => ScheduledRunState::Unfinished,
        None => ScheduledRunState::Announced,
    })
}

fn warn_if_held_up(schedule: &CheckedSchedule, result: Result<(), ScheduleError>) {
    if let Err(error) = result {
        tracing::warn!(schedule = schedule.name, cause = error.to_string(), "held up");
    }
}
