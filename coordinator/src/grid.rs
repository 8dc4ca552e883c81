//! The state that clients and workers share, and the life of a job within it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_proto::EndedAttempt;
use canarygrid_store::{Attempt, Breakdown, RunFolder, StoreError, Trial};
use tokio::sync::watch;
use tokio::time::Instant;
use tonic::Status;

use crate::queue::{LeaseId, Queue};
use crate::run::{Run, to_proto};

/// The wait before each retry of an infrastructure error. After the last, the error stands.
const BACKOFF: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(8)];

pub(crate) struct Grid {
    store: PathBuf,
    runs: Mutex<HashMap<String, Arc<Run>>>,
    queue: Mutex<Queue<Job>>,
    /// Wakes the workers' sessions when there is work to take or to stop.
    pub(crate) changed: watch::Sender<()>,
}

pub(crate) struct Job {
    pub(crate) run: Arc<Run>,
    pub(crate) trial: Trial,
    retries: usize,
}

/// A job that a worker holds, with the files that have come back so far.
pub(crate) struct Held {
    pub(crate) lease: LeaseId,
    pub(crate) job: Job,
    pub(crate) attempt: u32,
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Grid {
    pub(crate) fn new(store: PathBuf) -> Self {
        Self {
            store,
            runs: Mutex::default(),
            queue: Mutex::new(Queue::new()),
            changed: watch::Sender::new(()),
        }
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue<Job>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn runs(&self) -> MutexGuard<'_, HashMap<String, Arc<Run>>> {
        self.runs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn folder(&self, run: &str) -> Result<RunFolder, Status> {
        if Path::new(run).file_name().is_none_or(|name| name != run) {
            return Err(Status::invalid_argument(format!(
                "{run:?} cannot name a run; use a plain folder name"
            )));
        }
        Ok(RunFolder::at(self.store.join(run)))
    }

    pub(crate) fn run(&self, name: &str) -> Result<Arc<Run>, Status> {
        self.runs()
            .get(name)
            .cloned()
            .ok_or_else(|| Status::not_found(format!("no run {name:?} was submitted")))
    }

    pub(crate) fn start(&self, run: Run, trials: Vec<Trial>) -> Result<(), Status> {
        let run = Arc::new(run);
        let mut runs = self.runs();
        if runs.get(&run.name).is_some_and(|earlier| !earlier.state.borrow().is_over()) {
            return Err(Status::already_exists(format!("{} is running already", run.name)));
        }
        runs.insert(run.name.clone(), Arc::clone(&run));
        run.state.send_modify(|state| state.queued = trials.len() as u32);
        let (mut queue, now) = (self.queue(), Instant::now());
        for trial in trials {
            queue.push(Job { run: Arc::clone(&run), trial, retries: 0 }, now);
        }
        self.changed.send_replace(());
        Ok(())
    }

    pub(crate) fn cancel(&self, run: &Arc<Run>, error: Option<String>) {
        let mut queue = self.queue();
        let withdrawn = queue.withdraw(|job| Arc::ptr_eq(&job.run, run));
        run.state.send_modify(|state| {
            state.queued -= withdrawn as u32;
            state.cancelled = true;
            state.error = state.error.take().or(error);
        });
        self.changed.send_replace(());
    }

    /// Leases the next job that is due, and opens an attempt for it in the store.
    pub(crate) async fn take(&self) -> Option<Held> {
        let (lease, job) = self.queue().lease(Instant::now())?;
        job.run.state.send_modify(|state| {
            (state.queued, state.running) = (state.queued - 1, state.running + 1)
        });
        let (run, trial) = (Arc::clone(&job.run), job.trial.clone());
        match on_disk(move || run.folder.begin_attempt(&trial)).await {
            Ok(attempt) => Some(Held { lease, job, attempt, files: BTreeMap::new() }),
            Err(error) => {
                self.abort(lease, &job.run, &error);
                None
            }
        }
    }

    /// Stores how an attempt ended, and queues its trial again if that is worth doing.
    pub(crate) async fn settle(&self, held: Held, mut attempt: Attempt) {
        let Held { lease, job, attempt: number, files } = held;
        attempt.number = number;
        let (run, trial, record) = (Arc::clone(&job.run), job.trial.clone(), attempt.clone());
        if let Err(error) = on_disk(move || run.folder.record(&trial, &record, &files)).await {
            return self.abort(lease, &job.run, &error);
        }

        // Holding the queue keeps a cancellation from slipping in between the decision and the push.
        let mut queue = self.queue();
        queue.release(lease);
        let retryable = attempt.outcome.breakdown().is_some_and(Breakdown::is_worth_retrying);
        let backoff = BACKOFF.get(job.retries).filter(|_| retryable && !job.run.is_cancelled());
        // With the money gone, nothing new starts. What is running ends at its next model call.
        let is_broke = attempt.outcome.breakdown() == Some(Breakdown::BudgetSpent);
        let withdrawn = if is_broke {
            queue.withdraw(|waiting| Arc::ptr_eq(&waiting.run, &job.run))
        } else {
            0
        };
        job.run.state.send_modify(|state| {
            state.queued -= withdrawn as u32;
            state.running -= 1;
            state.queued += u32::from(backoff.is_some());
            state.ended.push(EndedAttempt {
                trial: Some(to_proto(&job.trial)),
                attempt_json: serde_json::json!(attempt).to_string(),
                will_retry: backoff.is_some(),
            });
        });
        if let Some(backoff) = backoff {
            queue.push(Job { retries: job.retries + 1, ..job }, Instant::now() + *backoff);
        }
    }

    /// A run whose results cannot be stored stops, so that no more is spent on it.
    fn abort(&self, lease: LeaseId, run: &Arc<Run>, error: &Status) {
        self.queue().release(lease);
        self.cancel(run, Some(error.message().to_owned()));
        run.state.send_modify(|state| state.running -= 1);
    }
}

pub(crate) async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, Status> {
    let done = tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Status::internal(error.to_string()))?;
    done.map_err(|error| Status::internal(error.to_string()))
}
