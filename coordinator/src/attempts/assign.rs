//! This module gives a worker its next attempt.
//!
//! The scheduler chooses a job, the queue leases it, and the store records who was given it.

use canarygrid_proto::{Assignment, Backoff};
use canarygrid_store::{Attempt, AttemptStart, StoreError};
use serde_json::json;
use tonic::Status;

use super::finish::{halt_if_store_failed, release_lease};
use super::leased_job::LeasedJob;
use crate::mutex::lock;
use crate::proto_conversions::lease_to_proto;
use crate::queue::WorkerInfo;
use crate::scheduler::{AssignmentCounts, JobSource, choose_job_source};
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// What the store says when an attempt is to begin.
///
/// An attempt can have begun before only if the queue was set back to an earlier state, as when
/// Redis restarts from an old backup.
enum BeginResult {
    Begun { has_saved_work: bool },
    AlreadyEnded(Box<Attempt>),
    HeldByAnotherWorker,
}

/// Assigns the job that `worker` should do next, or returns `None` if there is no job for it.
pub(crate) async fn assign_next(
    state: &CoordinatorState,
    worker: &WorkerInfo,
    counts: &mut AssignmentCounts,
) -> Result<Option<Assignment>, Status> {
    while let Some(leased) = lease_next_job(state, worker, counts).await? {
        match begin_attempt(state, &leased, worker).await? {
            BeginResult::Begun { has_saved_work } => {
                leased.span().in_scope(|| tracing::info!(worker = worker.name, "assigned"));
                return Ok(Some(build_assignment(&leased, has_saved_work)));
            }
            BeginResult::AlreadyEnded(attempt) => release_lease(state, &leased, *attempt).await?,
            // Nobody renews the new lease, so the job comes back unless the other worker reports.
            BeginResult::HeldByAnotherWorker => {}
        }
    }
    Ok(None)
}

async fn lease_next_job(
    state: &CoordinatorState,
    worker: &WorkerInfo,
    counts: &mut AssignmentCounts,
) -> Result<Option<LeasedJob>, Status> {
    // Another worker may take the last job of an arm first, and then the scheduler chooses again.
    loop {
        let all_workers = state.workers();
        let source =
            choose_job_source(&lock(&state.scheduling_snapshot), &all_workers, worker, counts);
        let Some(JobSource { submission: id, arm }) = source else { return Ok(None) };

        let submission = submissions::load(state, &id).await?;
        let job = state.queue.lease(&id, &arm, &worker.id).await?;

        if let Some(status) = lock(&state.scheduling_snapshot).get_mut(&id) {
            match job {
                Some(_) => status.note_job_leased(&arm),
                None => status.note_arm_empty(&arm),
            }
        }
        if let Some(job) = job {
            counts.add(&id.run, &arm);
            state.request_refresh();
            return Ok(Some(LeasedJob { submission, job }));
        }
    }
}

/// Records that `worker` was given the attempt, and waits out an outage of the store to do so.
async fn begin_attempt(
    state: &CoordinatorState,
    leased: &LeasedJob,
    worker: &WorkerInfo,
) -> Result<BeginResult, Status> {
    let start = AttemptStart {
        sitting: leased.submission.id.number,
        worker: worker.name.clone(),
        worker_id: worker.id.clone(),
        at: state.clock.now(),
    };
    let stored = Backoff::retry(|| {
        let leased = leased.clone();
        let start = start.clone();
        call_store(move || store_start(&leased, &start))
    })
    .await;
    halt_if_store_failed(state, leased, stored).await
}

fn store_start(leased: &LeasedJob, start: &AttemptStart) -> Result<BeginResult, StoreError> {
    let attempt = leased.attempt_folder();
    let had_begun = !attempt.begin(start)?;
    if had_begun {
        if let Some(ended) = attempt.end()? {
            return Ok(BeginResult::AlreadyEnded(Box::new(ended)));
        }
        if attempt.start()?.is_none_or(|earlier| earlier.worker_id != start.worker_id) {
            return Ok(BeginResult::HeldByAnotherWorker);
        }
    }

    let has_saved_work = attempt.number > 1 && leased.trial_folder().has_saved_work()?;
    Ok(BeginResult::Begun { has_saved_work })
}

fn build_assignment(leased: &LeasedJob, has_saved_work: bool) -> Assignment {
    let LeasedJob { submission, job } = leased;
    let mut options = json!(submission.options);
    if let Some(submitter) = &submission.demands.submitter {
        options["submitter"] = json!(submitter);
    }
    Assignment {
        lease: Some(lease_to_proto(&submission.id, job)),
        plan_json: json!(submission.plan.cut_down_to(&job.trial)).to_string(),
        terms_json: options.to_string(),
        has_saved_work,
    }
}
