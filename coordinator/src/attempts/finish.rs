//! This module ends an attempt in the store, and then releases its lease in the queue.

use canarygrid_proto::is_transient;
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Halt, InfraError};
use canarygrid_wire::Charge;
use tonic::Status;

use super::leased_job::LeasedJob;
use crate::queue::AttemptEvent;
use crate::retries::{find_retry_delay, give_up_attempt};
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// Ends an attempt as its worker reports it, and returns whether the report is accepted.
///
/// A report is refused if the attempt had already ended in another way, or if another attempt is
/// the trial's result.
pub(crate) async fn end_with_report(
    state: &CoordinatorState,
    leased: &LeasedJob,
    reported: Attempt,
    files: Tree,
) -> Result<bool, Status> {
    let trial = leased.trial_folder();
    let to_store = reported.clone();
    let store_result = call_store(move || {
        let stored = trial.record(&to_store, &files)?;
        Ok((stored, trial.result()?))
    })
    .await;
    let (stored, trial_result) = halt_if_store_failed(state, leased, store_result).await?;

    let another_is_result = trial_result.is_some_and(|result| result.number != reported.number);
    let is_accepted = stored == reported && !another_is_result;
    if !is_accepted {
        state.counters.count_late_report();
        let span = leased.span();
        span.in_scope(|| tracing::warn!(worker = reported.worker, "refused a late report"));
    }

    release_lease(state, leased, stored).await?;
    Ok(is_accepted)
}

/// Ends an attempt whose lease has expired.
pub(crate) async fn end_as_lost(
    state: &CoordinatorState,
    leased: &LeasedJob,
) -> Result<(), Status> {
    let trial = leased.trial_folder();
    let attempt_number = leased.job.attempt;
    let submission_number = leased.submission.id.number;
    let now = state.clock.now();

    let store_result =
        call_store(move || give_up_attempt(&trial, attempt_number, submission_number, now)).await;
    let stored = halt_if_store_failed(state, leased, store_result).await?;
    release_lease(state, leased, stored).await
}

/// Tells the queue that the attempt has ended as the record `stored` says, and queues the trial's
/// next attempt if it gets one.
pub(super) async fn release_lease(
    state: &CoordinatorState,
    leased: &LeasedJob,
    stored: Attempt,
) -> Result<(), Status> {
    let LeasedJob { submission, job } = leased;
    let outcome = stored.outcome.clone();

    if stored.charged != Charge::default() {
        state.queue.charge(&submission.id, job, stored.charged).await?;
    }
    // Once the budget is spent, nothing new starts. Running attempts end at their next model call.
    if outcome.infra_error_reason() == Some(InfraError::BudgetSpent) {
        submissions::halt(state, submission, Halt::BudgetSpent).await?;
    }
    if stored.stops_run {
        let reason = format!("the run stopped on worker {}: {}", stored.worker, outcome.detail());
        submissions::halt(state, submission, Halt::Failed(reason)).await?;
    }

    let trial = leased.trial_folder();
    let submission_number = submission.id.number;
    let retry_delay =
        call_store(move || find_retry_delay(&trial, &stored, submission_number)).await?;
    let is_halted = state.halt_reason(&submission.id).is_some();
    let will_retry = retry_delay.is_some() && !is_halted;

    let event = AttemptEvent { trial: job.trial.clone(), outcome: outcome.clone(), will_retry };
    let was_leased = state.queue.finish(&submission.id, job, Some(event), retry_delay).await?;
    if was_leased {
        state.counters.count_ended_attempt(&outcome);
        let status = outcome.status();
        let reason = outcome.reason();
        leased.span().in_scope(|| tracing::info!(status, reason, will_retry, "ended"));
    }
    state.request_refresh();
    Ok(())
}

/// Passes on the result of a call to the store. If it is a lasting failure, the run is halted first,
/// so that no more is spent on results that cannot be stored.
pub(super) async fn halt_if_store_failed<T>(
    state: &CoordinatorState,
    leased: &LeasedJob,
    store_result: Result<T, Status>,
) -> Result<T, Status> {
    if let Err(error) = &store_result
        && !is_transient(error)
    {
        // Storing the halt will probably fail for the same reason, but the queue is still told.
        let halt = Halt::Failed(error.message().to_owned());
        submissions::halt(state, &leased.submission, halt).await.ok();

        state.queue.finish(&leased.submission.id, &leased.job, None, None).await?;
        state.request_refresh();
    }
    store_result
}
