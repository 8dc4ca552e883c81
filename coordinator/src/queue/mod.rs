//! The queue: which trials wait, and who holds the rest. All of it can be rebuilt from the store.
//!
//! Each arm of a sitting is a line of its own, so that the scheduler can choose among them. A job
//! is leased once. Trying a trial again is a new job, with a higher attempt number.

#[cfg(test)]
mod conformance;
mod memory;
mod redis;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use canarygrid_store::{Halt, Outcome, Requirement, Trial};
use canarygrid_wire::Charge;
use serde::{Deserialize, Serialize};

pub(crate) use self::memory::MemoryQueue;
pub(crate) use self::redis::RedisQueue;

/// How long a closed sitting's last news stays for its watchers.
const AFTERGLOW: Duration = Duration::from_mins(2);
/// The most events that a sitting keeps, and that one read gives.
const KEPT_EVENTS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SittingId {
    pub(crate) run: String,
    pub(crate) number: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) trial: Trial,
    /// The fencing token.
    pub(crate) attempt: u32,
}

/// What the scheduler needs to know of a sitting, and never changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    pub(crate) priority: i32,
    pub(crate) needs: BTreeSet<Requirement>,
    /// As `harness@version`.
    pub(crate) installs: BTreeSet<String>,
}

#[derive(Default)]
pub(crate) struct Opening {
    pub(crate) profile: Profile,
    pub(crate) waiting: Vec<Job>,
    /// Attempts that are under way, each with its owner and what it has spent.
    pub(crate) held: Vec<(Job, String, Charge)>,
    /// By the run's attempts that have ended.
    pub(crate) spent: Charge,
}

/// How an open sitting stands.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Standing {
    pub(crate) profile: Profile,
    /// The jobs that may start now, by arm. No count is 0.
    pub(crate) ready: BTreeMap<String, u32>,
    /// Retries whose time has not come.
    pub(crate) delayed: u32,
    pub(crate) running: u32,
    pub(crate) halt: Option<Halt>,
}

pub(crate) type Board = BTreeMap<SittingId, Standing>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Event {
    pub(crate) trial: Trial,
    pub(crate) outcome: Outcome,
    pub(crate) will_retry: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Renewal {
    Held,
    Lost,
    /// The queue has no such sitting, which may only mean that it was emptied.
    Unknown,
}

/// A worker, as every coordinator sees it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Presence {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) slots: u32,
    pub(crate) busy: u32,
    pub(crate) draining: bool,
    pub(crate) offers: BTreeSet<Requirement>,
    pub(crate) installed: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    #[error("Redis: {0}")]
    Redis(#[from] ::redis::RedisError),
    #[error(
        "Redis holds something that this canarygrid cannot read; empty it, which loses nothing"
    )]
    Unreadable(#[from] serde_json::Error),
}

type Result<T> = std::result::Result<T, QueueError>;

#[tonic::async_trait]
pub(crate) trait Queue: Send + Sync {
    /// Does nothing if the queue knows the sitting already.
    async fn open(&self, id: &SittingId, opening: Opening) -> Result<()>;

    async fn board(&self) -> Result<Board>;

    async fn lease(&self, id: &SittingId, arm: &str, owner: &str) -> Result<Option<Job>>;

    /// A lease that is overdue may still be renewed, until it has been reclaimed.
    async fn renew(&self, id: &SittingId, job: &Job, owner: &str) -> Result<Renewal>;

    /// Takes from their owners the leases that went unrenewed for `term`. One that the caller
    /// fails to finish comes up again after another term.
    async fn reclaim(&self, id: &SittingId, term: Duration) -> Result<Vec<Job>>;

    /// Ends a lease, and gives `false` if it had ended. With `retry`, the trial's next attempt is
    /// ready after that long.
    async fn finish(
        &self,
        id: &SittingId,
        job: &Job,
        event: Option<Event>,
        retry: Option<Duration>,
    ) -> Result<bool>;

    /// Raises what a job has spent to `so_far`. Gives whether it rose, and the run's total.
    async fn charge(
        &self,
        id: &SittingId,
        job: &Job,
        so_far: Charge,
    ) -> Result<Option<(bool, Charge)>>;

    /// Drops the waiting jobs and takes no more. Leases run on. The first reason stands.
    async fn halt(&self, id: &SittingId, halt: &Halt) -> Result<()>;

    /// Takes the sitting off the board.
    async fn close(&self, id: &SittingId) -> Result<()>;

    /// The events after `cursor`, and the cursor that follows them.
    async fn events(&self, id: &SittingId, cursor: u64) -> Result<(Vec<Event>, u64)>;

    /// Lists a worker for `term`.
    async fn announce(&self, worker: &Presence, term: Duration) -> Result<()>;

    async fn roster(&self) -> Result<Vec<Presence>>;
}

impl Job {
    fn next(&self) -> Self {
        Self { trial: self.trial.clone(), attempt: self.attempt + 1 }
    }
}

impl Standing {
    pub(crate) fn queued(&self) -> u32 {
        self.ready.values().sum::<u32>() + self.delayed
    }

    /// Keeps a copy of the board true until it is next read. With no job, the arm's line was empty.
    pub(crate) fn note_lease(&mut self, arm: &str, got_a_job: bool) {
        self.running += u32::from(got_a_job);
        self.ready.retain(|line, waiting| {
            *waiting -= u32::from(line == arm);
            *waiting > 0 && (got_a_job || line != arm)
        });
    }

    pub(crate) fn is_over(&self) -> bool {
        self.queued() + self.running == 0
    }
}
