//! This module chooses the submission and the arm that a worker takes its next job from, and
//! explains why no worker takes a run.
//!
//! It only reads a snapshot of the queue and the list of workers. The caller leases the job.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use canarygrid_store::{Features, Requirement};

use crate::queue::{QueueSnapshot, QueueStatus, SubmissionId, WorkerInfo};

/// Where a worker's next job is to come from.
#[derive(Debug, PartialEq)]
pub(crate) struct JobSource {
    pub(crate) submission: SubmissionId,
    pub(crate) arm: String,
}

/// How many jobs of each arm one worker has been assigned.
#[derive(Default)]
pub(crate) struct AssignmentCounts {
    by_run_and_arm: HashMap<String, HashMap<String, u32>>,
    /// Hashing with these random keys breaks ties, and does so differently for each worker.
    tie_breaker: RandomState,
}

impl AssignmentCounts {
    pub(crate) fn add(&mut self, run: &str, arm: &str) {
        let by_arm = self.by_run_and_arm.entry(run.to_owned()).or_default();
        *by_arm.entry(arm.to_owned()).or_default() += 1;
    }

    pub(crate) fn forget_closed_runs(&mut self, snapshot: &QueueSnapshot) {
        self.by_run_and_arm.retain(|run, _| snapshot.keys().any(|id| id.run == *run));
    }

    fn get(&self, run: &str, arm: &str) -> u32 {
        let count = self.by_run_and_arm.get(run).and_then(|by_arm| by_arm.get(arm));
        count.copied().unwrap_or(0)
    }
}

/// Chooses where `worker` takes its next job from, or returns `None` if there is no job for it.
///
/// The highest priority goes first. Among equals, the run with the fewest running trials goes first,
/// and then a run for which the worker has nothing to install.
pub(crate) fn choose_job_source(
    snapshot: &QueueSnapshot,
    all_workers: &[WorkerInfo],
    worker: &WorkerInfo,
    counts: &AssignmentCounts,
) -> Option<JobSource> {
    let candidates = snapshot.iter().filter(|(_, status)| {
        !status.ready.is_empty()
            && can_take(worker, status)
            && !should_leave_to_others(worker, status, all_workers)
    });
    let (id, status) = candidates.min_by_key(|(id, status)| {
        let must_install = !has_everything_installed(worker, status);
        let tie_break = counts.tie_breaker.hash_one((id, status.queued()));
        (Reverse(status.profile.priority), status.running, must_install, tie_break)
    })?;

    let arm = choose_arm(&id.run, status, counts)?;
    Some(JobSource { submission: id.clone(), arm: arm.to_owned() })
}

/// Chooses the arm that this worker has run least, so that a slow host slows all arms alike. Ties go
/// to the arm with the most jobs waiting, and then to chance, so that no arm is always first.
fn choose_arm<'a>(
    run: &str,
    status: &'a QueueStatus,
    counts: &AssignmentCounts,
) -> Option<&'a str> {
    let (arm, _) = status.ready.iter().min_by_key(|&(arm, &waiting)| {
        let assigned = counts.get(run, arm);
        let tie_break = counts.tie_breaker.hash_one((run, arm, assigned));
        (assigned, Reverse(waiting), tie_break)
    })?;
    Some(arm)
}

/// A worker takes all of a run's arms or none. Otherwise a difference between two hosts would look
/// like a difference between two arms.
fn can_take(worker: &WorkerInfo, status: &QueueStatus) -> bool {
    !worker.draining
        && status.profile.requirements.is_subset(&worker.capabilities)
        && status.profile.features.is_subset(&worker.features)
        && list_missing_flags(worker, status).is_empty()
}

/// Lists the flags with which the worker's limits would let it take the run.
fn list_missing_flags(worker: &WorkerInfo, status: &QueueStatus) -> Vec<String> {
    match (&worker.limits, &status.profile.demands) {
        (Some(limits), Some(demands)) => limits.list_missing_flags(demands, &worker.capabilities),
        _ => Vec::new(),
    }
}

fn has_everything_installed(worker: &WorkerInfo, status: &QueueStatus) -> bool {
    status.profile.installs.is_subset(&worker.installed)
}

/// Returns whether `worker` would have to install something, while other workers that need not have
/// enough free slots for every job that is ready.
fn should_leave_to_others(
    worker: &WorkerInfo,
    status: &QueueStatus,
    all_workers: &[WorkerInfo],
) -> bool {
    if has_everything_installed(worker, status) {
        return false;
    }
    let free_slots: u64 = all_workers
        .iter()
        .filter(|other| other.id != worker.id)
        .filter(|other| can_take(other, status) && has_everything_installed(other, status))
        .map(|other| u64::from(other.slots.saturating_sub(other.busy)))
        .sum();
    free_slots >= u64::from(status.ready_jobs())
}

/// Explains why the queued trials cannot start, by naming the worker that lacks the least. Returns
/// `None` if nothing is queued, or if some worker can take the trials.
pub(crate) fn describe_obstacle(status: &QueueStatus, workers: &[WorkerInfo]) -> Option<String> {
    if status.queued() == 0 {
        return None;
    }

    let closest = workers
        .iter()
        .filter(|worker| !worker.draining)
        .map(|worker| Shortfall::of(worker, status))
        .min_by_key(|shortfall| (shortfall.size(), shortfall.worker_name));
    match closest {
        None => Some("no worker is connected; start one with `canarygrid worker`".to_owned()),
        Some(shortfall) if shortfall.size() == 0 => None,
        Some(shortfall) => Some(format!("no worker can take this run; {}", shortfall.describe())),
    }
}

/// What one worker lacks to take a run.
struct Shortfall<'a> {
    worker_name: &'a str,
    requirements: Vec<&'a Requirement>,
    flags: Vec<String>,
    features: Features,
}

impl<'a> Shortfall<'a> {
    fn of(worker: &'a WorkerInfo, status: &'a QueueStatus) -> Self {
        Self {
            worker_name: &worker.name,
            requirements: status.profile.requirements.difference(&worker.capabilities).collect(),
            flags: list_missing_flags(worker, status),
            features: status.profile.features.missing_from(&worker.features),
        }
    }

    fn size(&self) -> usize {
        self.requirements.len() + self.flags.len() + self.features.iter().count()
    }

    fn describe(&self) -> String {
        let mut lacks: Vec<String> = self.requirements.iter().map(ToString::to_string).collect();
        lacks.extend(self.flags.iter().cloned());
        if !self.features.is_empty() {
            lacks.push(format!(
                "{}; upgrade canarygrid on that worker, and on the coordinator that it connects to",
                self.features
            ));
        }
        format!("{} would need {}", self.worker_name, lacks.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::queue::SchedulingProfile;

    const RELEASE: &str = "harness@1";

    /// Builds a submission with the arms `a` and `b`, which install `RELEASE`.
    fn submission(run: &str, priority: i32, jobs_per_arm: u32) -> (SubmissionId, QueueStatus) {
        let installs = [RELEASE.to_owned()].into();
        let profile = SchedulingProfile { priority, installs, ..SchedulingProfile::default() };
        let ready = [("a".to_owned(), jobs_per_arm), ("b".to_owned(), jobs_per_arm)].into();
        let status = QueueStatus { profile, ready, delayed: 0, running: 0, halt: None };
        (SubmissionId { run: run.into(), number: 1 }, status)
    }

    fn worker(name: &str, slots: u32) -> WorkerInfo {
        WorkerInfo { id: name.into(), name: name.into(), slots, ..WorkerInfo::default() }
    }

    fn gets_a_job(snapshot: &QueueSnapshot, worker: &WorkerInfo, others: &[WorkerInfo]) -> bool {
        choose_job_source(snapshot, others, worker, &AssignmentCounts::default()).is_some()
    }

    /// Takes the job that the scheduler chooses, and returns the name of its run.
    fn take_job(snapshot: &mut QueueSnapshot, counts: &mut AssignmentCounts) -> String {
        let source = choose_job_source(snapshot, &[], &worker("worker", 1), counts).unwrap();
        snapshot.get_mut(&source.submission).unwrap().note_job_leased(&source.arm);
        counts.add(&source.submission.run, &source.arm);
        source.submission.run
    }

    #[test]
    fn a_higher_priority_goes_first_and_equal_priorities_take_turns() {
        let mut snapshot = QueueSnapshot::from([
            submission("big", 0, 500),
            submission("small", 0, 5),
            submission("gate", 10, 1),
        ]);
        let mut counts = AssignmentCounts::default();

        let runs: Vec<String> = (0..12).map(|_| take_job(&mut snapshot, &mut counts)).collect();

        assert_eq!(runs[..2], ["gate", "gate"]);
        assert_eq!(runs.iter().filter(|run| *run == "small").count(), 5);
    }

    #[test]
    fn a_worker_that_gets_every_other_job_still_gets_both_arms() {
        let mut snapshot = QueueSnapshot::from([submission("run", 0, 20)]);
        let mut first_worker = AssignmentCounts::default();
        let mut second_worker = AssignmentCounts::default();

        for _ in 0..20 {
            take_job(&mut snapshot, &mut first_worker);
            take_job(&mut snapshot, &mut second_worker);
        }

        for counts in [first_worker, second_worker] {
            assert_eq!(counts.get("run", "a"), 10);
            assert_eq!(counts.get("run", "b"), 10);
        }
    }

    #[test]
    fn a_worker_that_must_install_takes_only_what_the_others_have_no_room_for() {
        let two_jobs = QueueSnapshot::from([submission("run", 0, 1)]);
        let must_install = worker("new", 1);
        let with_room = WorkerInfo { installed: [RELEASE.to_owned()].into(), ..worker("old", 2) };
        let without_room = WorkerInfo { slots: 1, ..with_room.clone() };

        assert!(!gets_a_job(&two_jobs, &must_install, &[with_room]));
        assert!(gets_a_job(&two_jobs, &must_install, &[without_room]));
    }

    #[test]
    fn a_run_that_no_worker_can_take_names_the_closest_worker() {
        let (id, mut status) = submission("run", 0, 1);
        status.profile.requirements = [Requirement::Label("gpu".into()), Requirement::Root].into();
        let near = WorkerInfo { capabilities: [Requirement::Root].into(), ..worker("near", 1) };

        let obstacle = describe_obstacle(&status, &[worker("far", 1), near.clone()]).unwrap();

        assert!(obstacle.ends_with("near would need --label gpu"), "{obstacle}");
        assert!(!gets_a_job(&[(id, status)].into(), &near, &[]));
    }

    #[test]
    fn a_job_is_not_left_to_a_worker_that_lacks_its_feature() {
        let features: Features = ["time-travel"].into_iter().collect();
        let (id, mut status) = submission("run", 0, 1);
        status.profile.features = features.clone();
        let new = WorkerInfo { features, ..worker("new", 1) };
        let old = WorkerInfo { installed: [RELEASE.to_owned()].into(), ..worker("old", 100) };

        assert!(gets_a_job(&[(id, status)].into(), &new, &[old]));
    }
}
