//! The queue knows which trials wait and who holds the rest. The store can rebuild all of it.
//!
//! A job is one attempt at one trial, and it is leased once. Trying the trial again is a new job with
//! a higher attempt number. The jobs of each arm wait in a list of their own, so that the scheduler
//! can choose among the arms.
//!
//! `interface` defines the operations and `records` their data. `memory` and `redis` implement them.

mod interface;
mod memory;
mod records;
mod redis;
#[cfg(test)]
mod tests;

pub use self::interface::QueueError;
pub(crate) use self::interface::{Queue, Renewal};
pub(crate) use self::memory::MemoryQueue;
pub(crate) use self::records::{
    AttemptEvent, Job, QueueSnapshot, QueueStatus, RemainingWork, RunningJob, SchedulingProfile,
    SubmissionId, WorkerInfo,
};
pub(crate) use self::redis::RedisQueue;
