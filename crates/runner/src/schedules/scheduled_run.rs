//! This module moves one scheduled run through its steps. The run is started, continued for as long
//! as the gate wants more rounds, probed, and then announced.
//!
//! The next step is always worked out from the store, and never from memory. So a coordinator can
//! be killed at any moment, and any other coordinator goes on where it stopped.

use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_store::{Plan, Requirement, RunFolder, RunOptions, StoreError};
use tokio::sync::mpsc::UnboundedSender;

use super::announcement::{announce, report_wait};
use super::context::SchedulerContext;
use super::error::ScheduleError;
use super::notes::{FoundRelease, RunStep, StepTurn, name_release_run};
use super::probe_job::ProbeJob;
use super::schedule::{CheckedSchedule, build_request};
use crate::arms::describe_at_version;
use crate::error::{Classify, ErrorKind};
use crate::experiments::gate::{Gate, GateDecision, is_lost_to_infrastructure};
use crate::experiments::run_probes::{can_be_probed, have_ended, mark_unfinished};
use crate::experiments::watch::compare_with_previous;
use crate::notices::Notice;
use crate::planning::ALL_ROUNDS;
use crate::settings::ScheduleSettings;

/// Nobody is waiting for a scheduled run, so it goes after the runs that people submit.
const PRIORITY: i32 = -10;

/// One run of a schedule, which is due and has not been announced.
pub(super) struct ScheduledRun<'a> {
    pub(super) context: &'a SchedulerContext,
    pub(super) schedule: &'a CheckedSchedule,
    pub(super) name: &'a str,
    /// If the schedule watches, this run gates this release.
    pub(super) release: Option<FoundRelease>,
    /// A job that is sent here runs beside the scheduler's loop.
    pub(super) probe_jobs: &'a UnboundedSender<ProbeJob>,
}

/// Says whether a scheduled run needs any more attention.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum ScheduledRunState {
    Unfinished,
    Announced,
}

/// A submission of a scheduled run, all of whose trials have ended.
struct EndedSubmission {
    number: u32,
    options: RunOptions,
    /// This is true if it was cancelled, spent its budget or could not store its results.
    was_halted: bool,
}

/// What follows a submission that has ended.
enum FollowUp {
    Continue { rounds: u32 },
    Probe(Box<Plan>),
    Announce(Notice),
}

impl ScheduledRun<'_> {
    /// Carries out the run's next step, if one is due and no other coordinator is doing it.
    /// `earlier` is an older run of the same schedule that is still unfinished.
    pub(super) async fn advance(
        &self,
        earlier: Option<&str>,
    ) -> Result<ScheduledRunState, ScheduleError> {
        let folder = self.context.store.run(self.name)?;
        let Some(submission) = folder.last_submission()? else {
            return self.start(&folder, earlier).await;
        };
        let Some(end) = submission.end()? else {
            report_wait(self.context, self.schedule, self.name).await?;
            return Ok(ScheduledRunState::Unfinished);
        };

        let ended = EndedSubmission {
            number: submission.number,
            options: submission.options()?.unwrap_or_default(),
            was_halted: end.halt.is_some(),
        };
        self.follow_up(folder, ended).await
    }

    async fn start(
        &self,
        folder: &RunFolder,
        earlier: Option<&str>,
    ) -> Result<ScheduledRunState, ScheduleError> {
        // Each release is gated, and in order, so that it can be compared with the one before.
        if self.release.is_some() && earlier.is_some() {
            return Ok(ScheduledRunState::Unfinished);
        }
        let Some(turn) = self.take_turn(RunStep::Start)? else {
            return Ok(ScheduledRunState::Unfinished);
        };

        // Without this, runs would pile up behind a missing worker, and all be paid for on its return.
        if let Some(earlier) = earlier
            && self.is_under_way(earlier)?
        {
            let reason = format!(
                "it was skipped, as {earlier} has not ended; `canarygrid runs list` says why"
            );
            return self.announce(Notice::for_error(self.name, &reason));
        }
        match self.submit_first_rounds(folder).await {
            Ok(()) => Ok(ScheduledRunState::Unfinished),
            Err(error) => self.retry_or_announce(error, turn),
        }
    }

    /// Returns whether the run has trials in the queue, or is about to get more.
    fn is_under_way(&self, run: &str) -> Result<bool, StoreError> {
        let Some(submission) = self.context.store.run(run)?.last_submission()? else {
            return Ok(false);
        };
        let next_rounds = RunStep::Continue { after_submission: submission.number };
        Ok(submission.end()?.is_none()
            || self.context.notes.has_begun(run, next_rounds)?
            || self.is_being_probed(run)?)
    }

    fn is_being_probed(&self, run: &str) -> Result<bool, StoreError> {
        if !self.context.notes.has_begun(run, RunStep::Probe)? {
            return Ok(false);
        }
        let found = self.context.store.run(run)?.probes().latest()?;
        Ok(!found.is_some_and(|found| have_ended(&found)))
    }

    async fn submit_first_rounds(&self, folder: &RunFolder) -> Result<(), ScheduleError> {
        let SchedulerContext { settings, client, clock, .. } = self.context;
        let stored_plan = folder.plan()?;
        let request = build_request(&self.build_entry(), settings, stored_plan.as_ref())?
            .keeping_scenarios_of(folder);

        let gate = Gate::new(request.mode(), request.trials(), settings.policy());
        let rounds = gate.first_look().unwrap_or(ALL_ROUNDS);
        let options = request.add_budget_and_prices(RunOptions { rounds, ..self.build_options() });

        let (mut plan, inputs) = request.into_plan(None, stored_plan.as_ref(), clock).await?;
        plan.name = Some(self.name.to_owned());
        plan.schedule = Some(self.schedule.name.clone());
        client.check_can_run(&plan).await?;
        client.upload(self.name, inputs).await?;
        client.submit(self.name, Some(&plan), Some(&options)).await?;
        Ok(())
    }

    /// Returns the schedule's settings, with this run's release as the candidate if it has one.
    fn build_entry(&self) -> ScheduleSettings {
        let mut entry = self.schedule.entry.clone();
        if let Some(release) = &self.release {
            entry.candidate = Some(describe_at_version(
                &self.context.settings,
                &entry.baseline,
                &release.version,
            ));
        }
        entry
    }

    fn build_options(&self) -> RunOptions {
        let needs = self.schedule.entry.labels.iter().cloned().map(Requirement::Label).collect();
        RunOptions { priority: PRIORITY, needs, ..RunOptions::default() }
    }

    /// Asks the gate about the rounds that have ended, and then continues, probes or announces the run.
    async fn follow_up(
        &self,
        folder: RunFolder,
        ended: EndedSubmission,
    ) -> Result<ScheduledRunState, ScheduleError> {
        let next_rounds = RunStep::Continue { after_submission: ended.number };
        // A review reads the whole run, so it is not repeated while a turn is in progress.
        let is_probing = self.is_being_probed(self.name)? && !self.is_free(RunStep::Probe)?;
        if is_probing || !self.is_free(next_rounds)? || !self.is_free(RunStep::Announce)? {
            return Ok(ScheduledRunState::Unfinished);
        }

        let follow_up = match self.review(folder, &ended) {
            Ok(follow_up) => follow_up,
            Err(error) => FollowUp::Announce(Notice::for_error(self.name, &error.to_string())),
        };
        let step = match follow_up {
            FollowUp::Continue { .. } => next_rounds,
            FollowUp::Probe(_) => RunStep::Probe,
            FollowUp::Announce(_) => RunStep::Announce,
        };
        let Some(turn) = self.take_turn(step)? else {
            return Ok(ScheduledRunState::Unfinished);
        };

        match follow_up {
            FollowUp::Announce(notice) => self.announce(notice),
            FollowUp::Probe(plan) => {
                let job = ProbeJob {
                    context: self.context.clone(),
                    run: self.name.to_owned(),
                    entry: self.build_entry(),
                    plan: *plan,
                    options: self.build_options(),
                };
                // If the scheduler has stopped, the turn passes to another coordinator.
                self.probe_jobs.send(job).ok();
                Ok(ScheduledRunState::Unfinished)
            }
            FollowUp::Continue { rounds } => {
                match self.submit_more_rounds(&RunOptions { rounds, ..ended.options }).await {
                    Ok(()) => Ok(ScheduledRunState::Unfinished),
                    Err(error) => self.retry_or_announce(error, turn),
                }
            }
        }
    }

    fn review(
        &self,
        folder: RunFolder,
        ended: &EndedSubmission,
    ) -> Result<FollowUp, EvidenceError> {
        let settings = &self.context.settings;
        let run = Run::open(folder)?;
        let rounds = ended.options.rounds;
        let gate = Gate::new(run.plan.mode, run.plan.trials, settings.policy());
        let review = gate.review(&run, rounds, &settings.prices)?;

        let unsubmitted_trials = match review.decision {
            GateDecision::Continue { rounds } if !ended.was_halted => {
                return Ok(FollowUp::Continue { rounds });
            }
            GateDecision::Continue { .. } | GateDecision::GiveUp => {
                run.plan.count_within(ALL_ROUNDS) - run.plan.count_within(rounds)
            }
            GateDecision::Final | GateDecision::JudgedOnce => 0,
        };

        let mut probes = run.probes()?;
        let wants_probes = !self.schedule.entry.no_probes
            && run.plan.arms.iter().any(|arm| can_be_probed(&arm.manifest));
        if wants_probes && !have_ended(&probes) {
            let comparisons = &review.findings.judgement.comparisons;
            if !ended.was_halted && !comparisons.iter().any(is_lost_to_infrastructure) {
                return Ok(FollowUp::Probe(Box::new(run.plan)));
            }
            probes = mark_unfinished(&run.plan, "the run ended before they began");
            run.folder.probes().put(&probes)?;
        }

        let findings = review.findings.with_probes(&probes, &settings.policy());
        let unsubmitted_trials = unsubmitted_trials as usize;
        let Some(release) = &self.release else {
            return Ok(FollowUp::Announce(Notice::for_findings(
                self.name,
                &findings,
                unsubmitted_trials,
            )));
        };
        let previous =
            self.context.store.run(&name_release_run(&self.schedule.name, &release.previous))?;
        // If the pin has moved to the previous release, the verdict already says what is new.
        let pinned = run.plan.arms.first().and_then(|arm| arm.version.as_ref());
        let news = if pinned == Some(&release.previous) {
            None
        } else {
            compare_with_previous(&run, previous, settings)?
        };
        Ok(FollowUp::Announce(Notice::for_release(
            self.name,
            &findings,
            news.as_ref(),
            unsubmitted_trials,
        )))
    }

    /// Submits no plan, so the run keeps its versions even if `latest` has moved since it started.
    async fn submit_more_rounds(&self, options: &RunOptions) -> Result<(), ScheduleError> {
        let response = self.context.client.submit(self.name, None, Some(options)).await?;
        // With nothing queued there is no new submission, and this step would repeat for ever.
        if response.queued == 0 {
            return Err(ScheduleError::NothingQueued);
        }
        Ok(())
    }

    /// Leaves a failed step to the next turn if that could help, and otherwise announces the error.
    fn retry_or_announce(
        &self,
        error: ScheduleError,
        turn: StepTurn,
    ) -> Result<ScheduledRunState, ScheduleError> {
        if error.kind() == ErrorKind::Infrastructure && !turn.is_last() {
            return Err(error);
        }
        self.announce(Notice::for_error(self.name, &error.to_string()))
    }

    fn announce(&self, notice: Notice) -> Result<ScheduledRunState, ScheduleError> {
        announce(self.context, self.schedule, notice)?;
        Ok(ScheduledRunState::Announced)
    }

    fn is_free(&self, step: RunStep) -> Result<bool, StoreError> {
        let SchedulerContext { notes, lease, clock, .. } = self.context;
        Ok(notes.find_free_turn(self.name, step, *lease, clock.now())?.is_some())
    }

    fn take_turn(&self, step: RunStep) -> Result<Option<StepTurn>, StoreError> {
        let SchedulerContext { notes, lease, clock, .. } = self.context;
        notes.take_turn(self.name, step, *lease, clock.now())
    }
}
