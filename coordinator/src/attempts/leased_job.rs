//! This module ties a leased job to its place in the store, and checks the leases that workers name.

use std::sync::Arc;

use canarygrid_proto::Lease;
use canarygrid_store::{AttemptFolder, AttemptStart, TrialFolder};
use tonic::Status;

use crate::proto_conversions::{job_of_lease, submission_of_lease};
use crate::queue::Job;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::stored_submission::StoredSubmission;
use crate::submissions;

/// A job that the queue has leased to a worker, with the submission that it belongs to.
#[derive(Clone)]
pub(crate) struct LeasedJob {
    pub(crate) submission: Arc<StoredSubmission>,
    pub(crate) job: Job,
}

impl LeasedJob {
    pub(crate) fn trial_folder(&self) -> TrialFolder {
        self.submission.run_folder.trial(&self.job.trial)
    }

    pub(super) fn attempt_folder(&self) -> AttemptFolder {
        self.trial_folder().attempt(self.job.attempt)
    }

    /// Returns a span that names the attempt in each log line within it.
    pub(super) fn span(&self) -> tracing::Span {
        let Job { trial, attempt } = &self.job;
        tracing::info_span!("attempt", run = self.submission.id.run, trial = trial.id(), attempt)
    }
}

/// Checks a lease that a worker names, and returns its job and the record of who was given it.
///
/// The lease counts only if the store says that the attempt began in that submission.
pub(crate) async fn verify_lease(
    state: &CoordinatorState,
    lease: Option<Lease>,
) -> Result<(LeasedJob, AttemptStart), Status> {
    let lease = lease.unwrap_or_default();
    let submission = submissions::load(state, &submission_of_lease(&lease)).await?;
    let leased = LeasedJob { submission, job: job_of_lease(&lease) };

    let folder = leased.attempt_folder();
    match call_store(move || folder.start()).await? {
        Some(start) if start.sitting == lease.sitting => Ok((leased, start)),
        _ => Err(Status::not_found("no such attempt was assigned")),
    }
}
