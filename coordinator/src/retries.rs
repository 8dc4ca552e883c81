//! This module gives up lost attempts, and decides whether and when a trial is tried again.
//!
//! It asks only the store, so every coordinator reaches the same answer. Its functions block.

use std::time::Duration;

use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, AttemptStart, InfraError, Outcome, StoreError, TrialFolder};
use canarygrid_wire::Spend;
use jiff::Timestamp;

const FIRST_RETRY_DELAY: Duration = Duration::from_secs(2);
/// Each delay is this many times as long as the one before it.
const RETRY_DELAY_FACTOR: u32 = 4;

/// Ends an attempt whose worker is gone, unless it has ended already. Returns the stored record.
pub(crate) fn give_up_attempt(
    trial: &TrialFolder,
    attempt_number: u32,
    submission_number: u32,
    now: Timestamp,
) -> Result<Attempt, StoreError> {
    let folder = trial.attempt(attempt_number);

    // A coordinator may have died between leasing the job and storing its start. Attempts are counted
    // by their starts, so this one gets a start if it has none.
    folder.begin(&AttemptStart {
        sitting: submission_number,
        worker: "no worker".to_owned(),
        worker_id: String::new(),
        at: now,
    })?;
    let worker = folder.start()?.map(|start| start.worker).unwrap_or_default();

    let detail = format!("its lease, held by {worker}, ran out");
    let mut lost = Attempt::new_at(Outcome::infra_error(InfraError::WorkerLost, detail), now);
    lost.number = attempt_number;
    lost.worker = worker;
    lost.spend = Spend::UNKNOWN;
    lost.charged = folder.spent()?;
    trial.record(&lost, &Tree::default())
}

/// Returns how long to wait before the trial's next attempt, or `None` if it gets no more attempts
/// in this submission.
pub(crate) fn find_retry_delay(
    trial: &TrialFolder,
    last_attempt: &Attempt,
    submission_number: u32,
) -> Result<Option<Duration>, StoreError> {
    if trial.result()?.is_some() {
        return Ok(None);
    }

    // If a scored attempt did not become the result, it was interrupted while it was being stored.
    let reason = last_attempt.outcome.infra_error_reason().unwrap_or(InfraError::WorkerLost);
    let attempts_used = count_attempts_in_submission(trial, submission_number)?;
    if attempts_used >= reason.attempts_allowed() {
        return Ok(None);
    }

    let delay = match reason {
        // These are not faults that need time to go away.
        InfraError::WorkerLost | InfraError::Cancelled => Duration::ZERO,
        _ => {
            let earlier_retries = attempts_used.saturating_sub(1) as u32;
            FIRST_RETRY_DELAY * RETRY_DELAY_FACTOR.pow(earlier_retries)
        }
    };
    Ok(Some(delay))
}

fn count_attempts_in_submission(
    trial: &TrialFolder,
    submission_number: u32,
) -> Result<usize, StoreError> {
    let mut count = 0;
    for attempt in trial.attempts()? {
        if attempt.start()?.is_some_and(|start| start.sitting == submission_number) {
            count += 1;
        }
    }
    Ok(count)
}
