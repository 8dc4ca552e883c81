//! This module works out from the store alone what a submission has left to do.
//!
//! The same code fills the queue for a new submission, for a resumed run, and after the queue has
//! been lost.

use std::sync::Arc;

use canarygrid_clock::Clock;
use canarygrid_store::{Arm, Attempt, AttemptFolder, StoreError, Trial, TrialFolder};
use canarygrid_wire::Charge;
use tonic::Status;

use crate::queue::{Job, RemainingWork, RunningJob, SchedulingProfile};
use crate::retries::{find_retry_delay, give_up_attempt};
use crate::store_calls::call_store;
use crate::stored_submission::StoredSubmission;

/// What the store says about one attempt.
enum AttemptState {
    /// A worker of this submission has the attempt, and keeps its lease.
    Running {
        worker_id: String,
        spent: Charge,
    },
    Ended(Box<Attempt>),
    /// The attempt has a folder, but its first file was never completed.
    NotBegun,
}

/// Reads the submission's waiting and running jobs. An attempt that an earlier submission left
/// unfinished is given up on the way.
pub(super) async fn read_remaining_work(
    submission: &Arc<StoredSubmission>,
    clock: &Clock,
) -> Result<RemainingWork, Status> {
    let submission = Arc::clone(submission);
    let clock = clock.clone();
    call_store(move || read_all_trials(&submission, &clock)).await
}

fn read_all_trials(
    submission: &StoredSubmission,
    clock: &Clock,
) -> Result<RemainingWork, StoreError> {
    let mut work = RemainingWork { profile: build_profile(submission), ..RemainingWork::default() };
    let begun = submission.run_folder.begun_trials(&submission.plan)?;

    for trial in submission.plan.trials() {
        // Trials outside the submission's rounds are read too, because their spending counts.
        let next_attempt = if begun.contains(&trial) {
            read_begun_trial(submission, &trial, clock, &mut work)?
        } else {
            Some(1)
        };
        if let Some(attempt) = next_attempt
            && submission.options.covers(trial.number)
        {
            work.waiting.push(Job { trial, attempt });
        }
    }
    Ok(work)
}

fn build_profile(submission: &StoredSubmission) -> SchedulingProfile {
    SchedulingProfile {
        priority: submission.options.priority,
        requirements: submission.options.needs.clone(),
        installs: submission.plan.arms.iter().filter_map(Arm::release).collect(),
        features: submission.plan.features().clone(),
        demands: Some(submission.demands.clone()),
    }
}

/// Adds the trial's running attempts and its spending to `work`. Returns the number of its next
/// attempt, or `None` if it needs none at present.
fn read_begun_trial(
    submission: &StoredSubmission,
    trial: &Trial,
    clock: &Clock,
    work: &mut RemainingWork,
) -> Result<Option<u32>, StoreError> {
    let folder = submission.run_folder.trial(trial);
    let attempts = folder.attempts()?;
    let latest_number = attempts.last().map(|latest| latest.number);

    let mut last_ended = None;
    let mut is_running = false;
    for attempt in &attempts {
        let is_latest = Some(attempt.number) == latest_number;
        match read_attempt_state(&folder, attempt, is_latest, submission.id.number, clock)? {
            AttemptState::Running { worker_id, spent } => {
                let job = Job { trial: trial.clone(), attempt: attempt.number };
                work.running.push(RunningJob { job, owner: worker_id, spent });
                is_running = true;
            }
            AttemptState::Ended(ended) => {
                work.spent += ended.charged;
                last_ended = Some(ended);
            }
            AttemptState::NotBegun => {}
        }
    }

    if is_running {
        return Ok(None);
    }
    let Some(last_ended) = last_ended else { return Ok(Some(1)) };
    let gets_retry = find_retry_delay(&folder, &last_ended, submission.id.number)?.is_some();
    Ok(gets_retry.then_some(last_ended.number + 1))
}

fn read_attempt_state(
    trial: &TrialFolder,
    attempt: &AttemptFolder,
    is_latest: bool,
    submission_number: u32,
    clock: &Clock,
) -> Result<AttemptState, StoreError> {
    let end = attempt.end()?;
    let start = attempt.start()?;

    match (start, end) {
        (None, None) => Ok(AttemptState::NotBegun),
        (Some(start), None) if start.sitting == submission_number => {
            Ok(AttemptState::Running { worker_id: start.worker_id, spent: attempt.spent()? })
        }
        (Some(start), None) => {
            let lost = give_up_attempt(trial, attempt.number, start.sitting, clock.now())?;
            Ok(AttemptState::Ended(Box::new(lost)))
        }
        // The worker repeats its report until it is answered, so it keeps its lease.
        (Some(start), Some(end))
            if start.sitting == submission_number && is_latest && is_half_stored(trial, &end)? =>
        {
            Ok(AttemptState::Running { worker_id: start.worker_id, spent: end.charged })
        }
        (_, Some(end)) => Ok(AttemptState::Ended(Box::new(end))),
    }
}

/// Returns whether the attempt's report was interrupted. A scored attempt is recorded before its
/// files are stored, and becomes the result only after them.
fn is_half_stored(trial: &TrialFolder, ended: &Attempt) -> Result<bool, StoreError> {
    Ok(!ended.outcome.is_infra_error() && trial.result()?.is_none())
}
