//! This module holds the queue in memory, for a coordinator that shares it with no other.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;
use std::time::Duration;

use canarygrid_store::Halt;
use canarygrid_wire::Charge;
use tokio::time::Instant;

use super::interface::{CLOSED_RETENTION, ChargeReceipt, MAX_EVENTS, Queue, QueueResult, Renewal};
use super::records::{
    AttemptEvent, Job, QueueSnapshot, QueueStatus, RemainingWork, RunningJob, SchedulingProfile,
    SubmissionId, WorkerInfo,
};
use crate::mutex::lock;

/// A [`Queue`] that is lost when the process ends.
#[derive(Default)]
pub(crate) struct MemoryQueue {
    submissions: Mutex<HashMap<SubmissionId, SubmissionQueue>>,
    workers_by_id: Mutex<BTreeMap<String, ListedWorker>>,
}

/// A worker, and the time at which it drops off the list.
struct ListedWorker {
    worker: WorkerInfo,
    until: Instant,
}

/// The part of the queue that belongs to one submission.
#[derive(Default)]
struct SubmissionQueue {
    profile: SchedulingProfile,
    ready_by_arm: BTreeMap<String, VecDeque<Job>>,
    delayed: Vec<DelayedJob>,
    leases: HashMap<Job, HeldLease>,
    spent_by_job: HashMap<Job, Charge>,
    total_spent: Charge,
    events: VecDeque<AttemptEvent>,
    /// This counts the events that were dropped to make room, so that cursors stay valid.
    dropped_events: u64,
    halt: Option<Halt>,
    closed_at: Option<Instant>,
}

/// A retry that may not start yet.
struct DelayedJob {
    job: Job,
    due: Instant,
}

/// Who holds a job, and when they last said so.
struct HeldLease {
    /// A lease that has been reclaimed has no owner.
    owner: Option<String>,
    renewed_at: Instant,
}

impl HeldLease {
    fn new(owner: &str) -> Self {
        Self { owner: Some(owner.to_owned()), renewed_at: Instant::now() }
    }
}

impl SubmissionQueue {
    fn new(work: RemainingWork) -> Self {
        let mut queue = Self { profile: work.profile, total_spent: work.spent, ..Self::default() };
        for RunningJob { job, owner, spent } in work.running {
            queue.charge(&job, spent);
            queue.leases.insert(job, HeldLease::new(&owner));
        }
        for job in work.waiting {
            queue.push_ready(job);
        }
        queue
    }

    fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }

    fn push_ready(&mut self, job: Job) {
        self.ready_by_arm.entry(job.trial.arm.clone()).or_default().push_back(job);
    }

    fn make_due_retries_ready(&mut self) {
        let now = Instant::now();
        let due: Vec<DelayedJob> = self.delayed.extract_if(.., |retry| retry.due <= now).collect();
        for retry in due {
            self.push_ready(retry.job);
        }
    }

    fn status(&self) -> QueueStatus {
        let arms_with_jobs = self.ready_by_arm.iter().filter(|(_, jobs)| !jobs.is_empty());
        QueueStatus {
            profile: self.profile.clone(),
            ready: arms_with_jobs.map(|(arm, jobs)| (arm.clone(), jobs.len() as u32)).collect(),
            delayed: self.delayed.len() as u32,
            running: self.leases.len() as u32,
            halt: self.halt.clone(),
        }
    }

    fn lease(&mut self, arm: &str, owner: &str) -> Option<Job> {
        let job = self.ready_by_arm.get_mut(arm)?.pop_front()?;
        self.leases.insert(job.clone(), HeldLease::new(owner));
        Some(job)
    }

    fn renew(&mut self, job: &Job, owner: &str) -> Renewal {
        match self.leases.get_mut(job) {
            Some(lease) if lease.owner.as_deref() == Some(owner) => {
                lease.renewed_at = Instant::now();
                Renewal::Renewed
            }
            _ => Renewal::Lost,
        }
    }

    fn reclaim(&mut self, lease_duration: Duration) -> Vec<Job> {
        let mut reclaimed = Vec::new();
        for (job, lease) in &mut self.leases {
            if lease.renewed_at.elapsed() >= lease_duration {
                *lease = HeldLease { owner: None, renewed_at: Instant::now() };
                reclaimed.push(job.clone());
            }
        }
        reclaimed
    }

    fn finish(
        &mut self,
        job: &Job,
        event: Option<AttemptEvent>,
        retry_delay: Option<Duration>,
    ) -> bool {
        if self.leases.remove(job).is_none() {
            return false;
        }

        if let Some(delay) = retry_delay
            && self.halt.is_none()
        {
            self.delayed.push(DelayedJob { job: job.next_attempt(), due: Instant::now() + delay });
        }

        self.events.extend(event);
        if self.events.len() > MAX_EVENTS {
            self.events.pop_front();
            self.dropped_events += 1;
        }
        true
    }

    fn charge(&mut self, job: &Job, so_far: Charge) -> ChargeReceipt {
        let before = self.spent_by_job.get(job).copied().unwrap_or_default();
        let has_increased = so_far.tokens > before.tokens;
        if has_increased {
            self.total_spent +=
                Charge { tokens: so_far.tokens - before.tokens, usd: so_far.usd - before.usd };
            self.spent_by_job.insert(job.clone(), so_far);
        }
        ChargeReceipt { has_increased, run_total: self.total_spent }
    }

    fn halt(&mut self, halt: &Halt) {
        self.halt.get_or_insert_with(|| halt.clone());
        self.ready_by_arm.clear();
        self.delayed.clear();
    }

    fn events_after(&self, cursor: u64) -> (Vec<AttemptEvent>, u64) {
        let already_seen = cursor.saturating_sub(self.dropped_events) as usize;
        let events = self.events.iter().skip(already_seen).cloned().collect();
        (events, self.dropped_events + self.events.len() as u64)
    }
}

impl MemoryQueue {
    /// Applies `operation` to a submission, or returns `None` if the submission is not open.
    fn with_open<T>(
        &self,
        id: &SubmissionId,
        operation: impl FnOnce(&mut SubmissionQueue) -> T,
    ) -> Option<T> {
        let mut submissions = lock(&self.submissions);
        submissions.get_mut(id).filter(|queue| queue.is_open()).map(operation)
    }
}

#[tonic::async_trait]
impl Queue for MemoryQueue {
    async fn open(&self, id: &SubmissionId, work: RemainingWork) -> QueueResult<()> {
        let queue = SubmissionQueue::new(work);
        lock(&self.submissions).entry(id.clone()).or_insert(queue);
        Ok(())
    }

    async fn snapshot(&self) -> QueueResult<QueueSnapshot> {
        let mut submissions = lock(&self.submissions);
        submissions.retain(|_, queue| {
            queue.closed_at.is_none_or(|closed_at| closed_at.elapsed() < CLOSED_RETENTION)
        });

        let mut snapshot = QueueSnapshot::new();
        for (id, queue) in submissions.iter_mut() {
            if queue.is_open() {
                queue.make_due_retries_ready();
                snapshot.insert(id.clone(), queue.status());
            }
        }
        Ok(snapshot)
    }

    async fn lease(&self, id: &SubmissionId, arm: &str, owner: &str) -> QueueResult<Option<Job>> {
        Ok(self.with_open(id, |queue| queue.lease(arm, owner)).flatten())
    }

    async fn renew(&self, id: &SubmissionId, job: &Job, owner: &str) -> QueueResult<Renewal> {
        let renewal = self.with_open(id, |queue| queue.renew(job, owner));
        Ok(renewal.unwrap_or(Renewal::UnknownSubmission))
    }

    async fn reclaim(&self, id: &SubmissionId, lease_duration: Duration) -> QueueResult<Vec<Job>> {
        Ok(self.with_open(id, |queue| queue.reclaim(lease_duration)).unwrap_or_default())
    }

    async fn finish(
        &self,
        id: &SubmissionId,
        job: &Job,
        event: Option<AttemptEvent>,
        retry_delay: Option<Duration>,
    ) -> QueueResult<bool> {
        Ok(self.with_open(id, |queue| queue.finish(job, event, retry_delay)).unwrap_or(false))
    }

    async fn charge(
        &self,
        id: &SubmissionId,
        job: &Job,
        so_far: Charge,
    ) -> QueueResult<Option<ChargeReceipt>> {
        Ok(self.with_open(id, |queue| queue.charge(job, so_far)))
    }

    async fn halt(&self, id: &SubmissionId, halt: &Halt) -> QueueResult<()> {
        self.with_open(id, |queue| queue.halt(halt));
        Ok(())
    }

    async fn close(&self, id: &SubmissionId) -> QueueResult<()> {
        self.with_open(id, |queue| queue.closed_at = Some(Instant::now()));
        Ok(())
    }

    async fn events(
        &self,
        id: &SubmissionId,
        cursor: u64,
    ) -> QueueResult<(Vec<AttemptEvent>, u64)> {
        match lock(&self.submissions).get(id) {
            Some(queue) => Ok(queue.events_after(cursor)),
            None => Ok((Vec::new(), cursor)),
        }
    }

    async fn announce_worker(&self, worker: &WorkerInfo, listed_for: Duration) -> QueueResult<()> {
        let listed = ListedWorker { worker: worker.clone(), until: Instant::now() + listed_for };
        lock(&self.workers_by_id).insert(worker.id.clone(), listed);
        Ok(())
    }

    async fn list_workers(&self) -> QueueResult<Vec<WorkerInfo>> {
        let mut workers = lock(&self.workers_by_id);
        let now = Instant::now();
        workers.retain(|_, listed| now < listed.until);
        Ok(workers.values().map(|listed| listed.worker.clone()).collect())
    }
}
