//! This module holds what all the parts of one coordinator share: the store, the queue, and the
//! latest copy of what the queue holds.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use canarygrid_clock::Clock;
use canarygrid_store::{Features, Halt, Notes, RunFolder, Store};
use tokio::sync::{Notify, watch};
use tonic::Status;
use tonic_health::server::HealthReporter;

use crate::counters::Counters;
use crate::mutex::lock;
use crate::queue::{Queue, QueueSnapshot, QueueStatus, SubmissionId, WorkerInfo};
use crate::store_calls::store_error_to_status;
use crate::stored_submission::StoredSubmission;

const HEARTBEATS_PER_LEASE: u32 = 12;

/// The state of one coordinator. Everything in it can be lost without losing any work.
pub(crate) struct CoordinatorState {
    pub(crate) store: Store,
    /// There is one note for each open submission, so that they can be found if the queue is lost.
    /// An embedded coordinator has no notes, because no other coordinator continues its runs.
    pub(crate) open_notes: Option<Notes>,
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) lease_duration: Duration,
    /// This coordinator leaves alone any run that requires a feature that is not among these.
    pub(crate) features: Features,
    pub(crate) clock: Clock,
    pub(crate) counters: Counters,
    pub(crate) health: HealthReporter,
    pub(crate) submission_cache: Mutex<HashMap<SubmissionId, Arc<StoredSubmission>>>,
    /// This is the snapshot without the jobs that this coordinator has leased since it was taken.
    /// It is only an estimate, so it is used for nothing but choosing the next job.
    pub(crate) scheduling_snapshot: Mutex<QueueSnapshot>,
    /// Every heartbeat notices a lost submission at the same time, and one rebuild is enough.
    pub(crate) rebuild_lock: tokio::sync::Mutex<()>,

    /// This is the queue as it was last read.
    snapshot: watch::Sender<Arc<QueueSnapshot>>,
    /// This keeps an older snapshot from replacing a newer one.
    refresh_lock: tokio::sync::Mutex<()>,
    refresh_request: Notify,
    /// These are the grid's workers as they were last read.
    workers: Mutex<Arc<[WorkerInfo]>>,
}

impl CoordinatorState {
    pub(crate) fn new(
        store: Store,
        open_notes: Option<Notes>,
        queue: Box<dyn Queue>,
        lease_duration: Duration,
        features: Features,
        clock: Clock,
    ) -> Self {
        Self {
            store: store.with_features(features.clone()),
            open_notes,
            queue,
            lease_duration,
            features,
            clock,
            counters: Counters::default(),
            health: HealthReporter::new(),
            submission_cache: Mutex::default(),
            scheduling_snapshot: Mutex::default(),
            rebuild_lock: tokio::sync::Mutex::default(),
            snapshot: watch::Sender::default(),
            refresh_lock: tokio::sync::Mutex::default(),
            refresh_request: Notify::new(),
            workers: Mutex::default(),
        }
    }

    pub(crate) fn heartbeat_interval(&self) -> Duration {
        self.lease_duration / HEARTBEATS_PER_LEASE
    }

    /// Returns the folder of the run called `name`, or refuses a name that a run cannot have.
    pub(crate) fn run_folder(&self, name: &str) -> Result<RunFolder, Status> {
        self.store.run(name).map_err(store_error_to_status)
    }

    /// Returns the queue as it was last read.
    pub(crate) fn snapshot(&self) -> Arc<QueueSnapshot> {
        Arc::clone(&self.snapshot.borrow())
    }

    /// Returns the status of one submission in the latest snapshot.
    pub(crate) fn queue_status(&self, id: &SubmissionId) -> Option<QueueStatus> {
        self.snapshot().get(id).cloned()
    }

    /// Returns why the submission is halted in the latest snapshot, or `None` if it is not.
    pub(crate) fn halt_reason(&self, id: &SubmissionId) -> Option<Halt> {
        self.snapshot().get(id)?.halt.clone()
    }

    /// Returns a receiver that wakes up whenever the snapshot changes.
    pub(crate) fn subscribe_to_snapshots(&self) -> watch::Receiver<Arc<QueueSnapshot>> {
        self.snapshot.subscribe()
    }

    /// Reads the queue again, and wakes the subscribers if anything has changed.
    pub(crate) async fn refresh_snapshot(&self) -> Result<Arc<QueueSnapshot>, Status> {
        let _guard = self.refresh_lock.lock().await;
        let fresh = Arc::new(self.queue.snapshot().await?);

        // If the estimate was wrong, there may be a job for a worker that was told there is none.
        let estimate = std::mem::replace(&mut *lock(&self.scheduling_snapshot), (*fresh).clone());
        if estimate != *fresh || self.snapshot() != fresh {
            self.snapshot.send_replace(Arc::clone(&fresh));
        }
        Ok(fresh)
    }

    /// Asks the upkeep task to refresh the snapshot without waiting for its next poll.
    pub(crate) fn request_refresh(&self) {
        self.refresh_request.notify_one();
    }

    pub(crate) async fn wait_for_refresh_request(&self) {
        self.refresh_request.notified().await;
    }

    /// Returns the grid's workers as they were last read.
    pub(crate) fn workers(&self) -> Arc<[WorkerInfo]> {
        Arc::clone(&lock(&self.workers))
    }

    /// Reads the grid's workers again, and returns them in the order of their names.
    pub(crate) async fn refresh_workers(&self) -> Result<Arc<[WorkerInfo]>, Status> {
        let mut workers = self.queue.list_workers().await?;
        workers.sort_by(|left, right| (&left.name, &left.id).cmp(&(&right.name, &right.id)));

        let workers: Arc<[WorkerInfo]> = workers.into();
        *lock(&self.workers) = Arc::clone(&workers);
        Ok(workers)
    }
}
