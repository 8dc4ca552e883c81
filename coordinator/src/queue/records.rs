//! This module defines the data that goes into the queue and comes out of it.
//!
//! The serialized types are stored in Redis as JSON, where coordinators of other releases read them.
//! Their JSON is also used as keys, so the names and the order of their fields must not change.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_store::{Demands, Features, Halt, Outcome, Requirement, Trial, WorkerLimits};
use canarygrid_wire::Charge;
use serde::{Deserialize, Serialize};

/// The key of one submission of one run.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SubmissionId {
    pub(crate) run: String,
    /// Submissions are counted from 1 within their run.
    pub(crate) number: u32,
}

/// One attempt at one trial.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) trial: Trial,
    /// The attempt's number is also the fencing token: a worker that has lost its lease still names
    /// the old number, so it cannot touch the next attempt.
    pub(crate) attempt: u32,
}

impl Job {
    pub(super) fn next_attempt(&self) -> Self {
        Self { trial: self.trial.clone(), attempt: self.attempt + 1 }
    }
}

/// What the scheduler needs to know about a submission. It never changes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SchedulingProfile {
    pub(crate) priority: i32,
    #[serde(rename = "needs")]
    pub(crate) requirements: BTreeSet<Requirement>,
    /// These are the releases that a worker must install, each as `harness@version`.
    pub(crate) installs: BTreeSet<String>,
    /// These are the features that the plan requires.
    #[serde(default, skip_serializing_if = "Features::is_empty")]
    pub(crate) features: Features,
    /// A coordinator of release 0.1.0 leaves these out. Then only the worker checks them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) demands: Option<Demands>,
}

/// Everything that the queue needs to open a submission.
#[derive(Default)]
pub(crate) struct RemainingWork {
    pub(crate) profile: SchedulingProfile,
    pub(crate) waiting: Vec<Job>,
    pub(crate) running: Vec<RunningJob>,
    /// This is what the run's ended attempts have spent, in all of its submissions.
    pub(crate) spent: Charge,
}

/// A job that a worker was given before the queue was lost.
pub(crate) struct RunningJob {
    pub(crate) job: Job,
    /// This is the id of the worker that holds the lease.
    pub(crate) owner: String,
    pub(crate) spent: Charge,
}

/// The status of every open submission at one moment.
pub(crate) type QueueSnapshot = BTreeMap<SubmissionId, QueueStatus>;

/// The status of one open submission.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct QueueStatus {
    pub(crate) profile: SchedulingProfile,
    /// This counts the jobs that may start at once, by arm. An arm with none is left out.
    pub(crate) ready: BTreeMap<String, u32>,
    /// This counts the retries that are not due yet.
    pub(crate) delayed: u32,
    pub(crate) running: u32,
    pub(crate) halt: Option<Halt>,
}

impl QueueStatus {
    pub(crate) fn ready_jobs(&self) -> u32 {
        self.ready.values().sum()
    }

    /// Returns how many jobs wait, whether or not they are due.
    pub(crate) fn queued(&self) -> u32 {
        self.ready_jobs() + self.delayed
    }

    pub(crate) fn is_over(&self) -> bool {
        self.queued() + self.running == 0
    }

    /// Updates this copy of the status after a job of `arm` has been leased.
    pub(crate) fn note_job_leased(&mut self, arm: &str) {
        self.running += 1;
        match self.ready.get_mut(arm) {
            Some(count) if *count > 1 => *count -= 1,
            _ => self.note_arm_empty(arm),
        }
    }

    /// Updates this copy of the status after `arm` turned out to have no job ready.
    pub(crate) fn note_arm_empty(&mut self, arm: &str) {
        self.ready.remove(arm);
    }
}

/// The news that an attempt has ended, for the clients that watch its run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct AttemptEvent {
    pub(crate) trial: Trial,
    pub(crate) outcome: Outcome,
    pub(crate) will_retry: bool,
}

/// A connected worker, as every coordinator of the grid sees it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorkerInfo {
    /// The id belongs to one process, so it changes when the worker restarts.
    pub(crate) id: String,
    pub(crate) name: String,
    /// This is how many trials the worker can run at once.
    pub(crate) slots: u32,
    /// This is how many trials it is running.
    pub(crate) busy: u32,
    /// A draining worker finishes its trials and takes no more.
    pub(crate) draining: bool,
    #[serde(rename = "offers")]
    pub(crate) capabilities: BTreeSet<Requirement>,
    /// These are the releases that it has installed, each as `harness@version`.
    pub(crate) installed: BTreeSet<String>,
    /// These are the features that both the worker and the coordinator it is connected to have.
    #[serde(default, skip_serializing_if = "Features::is_empty")]
    pub(crate) features: Features,
    /// A worker of release 0.1.0 has no limits, and neither has one in the user's own process.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) limits: Option<WorkerLimits>,
}
