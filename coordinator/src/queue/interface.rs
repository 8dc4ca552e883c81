//! This module defines the operations of a queue. Each one is atomic, and may be repeated.

use std::time::Duration;

use canarygrid_store::Halt;
use canarygrid_wire::Charge;
use tonic::Status;

use super::records::{AttemptEvent, Job, QueueSnapshot, RemainingWork, SubmissionId, WorkerInfo};

/// The last events of a closed submission stay this long, for the clients that still watch it.
pub(super) const CLOSED_RETENTION: Duration = Duration::from_mins(2);
/// The queue holds only this many of a submission's latest events.
pub(super) const MAX_EVENTS: usize = 2000;

/// Why an operation on the queue failed. Only the queue in Redis can fail.
#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    /// Redis cannot be reached, or it refused a command.
    #[error("Redis: {0}")]
    Redis(#[from] ::redis::RedisError),
    /// Redis holds JSON that this release cannot parse.
    #[error(
        "Redis holds something that this canarygrid cannot read; empty it, which loses nothing"
    )]
    Unreadable(#[from] serde_json::Error),
}

impl From<QueueError> for Status {
    fn from(error: QueueError) -> Self {
        Self::unavailable(error.to_string())
    }
}

pub(super) type QueueResult<T> = Result<T, QueueError>;

/// The answer to a request to renew a lease.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Renewal {
    Renewed,
    /// The lease has ended, has been reclaimed, or belongs to another worker.
    Lost,
    /// Either the submission is closed, or the queue has been emptied.
    UnknownSubmission,
}

/// The answer to a report of what a job has spent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ChargeReceipt {
    /// This is false if the queue knew of that much spending already.
    pub(crate) has_increased: bool,
    pub(crate) run_total: Charge,
}

/// The waiting jobs, the leases and the connected workers of a grid.
#[tonic::async_trait]
pub(crate) trait Queue: Send + Sync {
    /// Adds a submission. Nothing changes if the queue knows it already, even as a closed one.
    async fn open(&self, id: &SubmissionId, work: RemainingWork) -> QueueResult<()>;

    /// Makes ready the retries that are due, and returns the status of every open submission.
    async fn snapshot(&self) -> QueueResult<QueueSnapshot>;

    /// Leases the next ready job of `arm` to the worker whose id is `owner`.
    async fn lease(&self, id: &SubmissionId, arm: &str, owner: &str) -> QueueResult<Option<Job>>;

    /// Renews a lease. One that is overdue may still be renewed, until it has been reclaimed.
    async fn renew(&self, id: &SubmissionId, job: &Job, owner: &str) -> QueueResult<Renewal>;

    /// Takes from their owners the leases that have not been renewed for `lease_duration`, and returns
    /// their jobs. If the caller does not finish one, it is returned again after the same duration.
    async fn reclaim(&self, id: &SubmissionId, lease_duration: Duration) -> QueueResult<Vec<Job>>;

    /// Ends a lease, and returns `false` if it had ended already. If there is a `retry_delay`, the
    /// trial's next attempt becomes ready after that long.
    async fn finish(
        &self,
        id: &SubmissionId,
        job: &Job,
        event: Option<AttemptEvent>,
        retry_delay: Option<Duration>,
    ) -> QueueResult<bool>;

    /// Raises what a job has spent to `so_far`. Returns `None` if the submission is not open.
    async fn charge(
        &self,
        id: &SubmissionId,
        job: &Job,
        so_far: Charge,
    ) -> QueueResult<Option<ChargeReceipt>>;

    /// Drops the waiting jobs and accepts no more retries, but leaves the leases as they are. If a
    /// submission is halted twice, it keeps the first reason.
    async fn halt(&self, id: &SubmissionId, halt: &Halt) -> QueueResult<()>;

    /// Takes the submission out of all later snapshots.
    async fn close(&self, id: &SubmissionId) -> QueueResult<()>;

    /// Returns the events after `cursor`, and the cursor to use for the next call.
    async fn events(&self, id: &SubmissionId, cursor: u64)
    -> QueueResult<(Vec<AttemptEvent>, u64)>;

    /// Puts a worker on the list of connected workers, for as long as `listed_for`.
    async fn announce_worker(&self, worker: &WorkerInfo, listed_for: Duration) -> QueueResult<()>;

    async fn list_workers(&self) -> QueueResult<Vec<WorkerInfo>>;
}
