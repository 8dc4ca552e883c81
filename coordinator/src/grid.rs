//! What a coordinator's services share: the store, the queue, and its latest view of the queue.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_store::{Notes, RunFolder, Store, StoreError};
use tokio::sync::{Notify, watch};
use tonic::Status;
use tonic_health::server::HealthReporter;

use crate::metrics::Metrics;
use crate::queue::{Board, Presence, Queue, QueueError, SittingId};
use crate::sittings::Sitting;

const HEARTBEATS_PER_LEASE: u32 = 12;

pub(crate) struct Grid {
    pub(crate) store: Store,
    /// One note for each open sitting, which is how they are found when the queue is lost.
    pub(crate) open: Option<Notes>,
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) lease: Duration,
    /// As the queue last gave it.
    pub(crate) board: watch::Sender<Arc<Board>>,
    /// The same, less what this coordinator has leased since. Good enough only for choosing.
    pub(crate) pickings: Mutex<Board>,
    pub(crate) roster: watch::Sender<Arc<[Presence]>>,
    pub(crate) sittings: Mutex<HashMap<SittingId, Arc<Sitting>>>,
    /// Asks for the board to be read now, rather than at the next poll.
    pub(crate) nudge: Notify,
    pub(crate) metrics: Metrics,
    pub(crate) health: HealthReporter,
    /// Every heartbeat notices a lost sitting at once, and one rebuilding is enough.
    pub(crate) reviving: tokio::sync::Mutex<()>,
    /// Keeps an older reading of the board from replacing a newer one.
    reading: tokio::sync::Mutex<()>,
}

impl Grid {
    pub(crate) fn new(
        store: Store,
        open: Option<Notes>,
        queue: Box<dyn Queue>,
        lease: Duration,
    ) -> Self {
        Self {
            store,
            open,
            queue,
            lease,
            board: watch::Sender::default(),
            pickings: Mutex::default(),
            roster: watch::Sender::default(),
            sittings: Mutex::default(),
            nudge: Notify::new(),
            metrics: Metrics::default(),
            health: HealthReporter::new(),
            reviving: tokio::sync::Mutex::default(),
            reading: tokio::sync::Mutex::default(),
        }
    }

    pub(crate) fn heartbeat(&self) -> Duration {
        self.lease / HEARTBEATS_PER_LEASE
    }

    pub(crate) fn folder(&self, run: &str) -> Result<RunFolder, Status> {
        self.store.run(run).map_err(to_status)
    }

    pub(crate) async fn read_board(&self) -> Result<Arc<Board>, Status> {
        let _in_turn = self.reading.lock().await;
        let board = Arc::new(self.queue.board().await?);
        let pickings = std::mem::replace(&mut *locked(&self.pickings), Board::clone(&board));
        if pickings != *board || *self.board.borrow() != board {
            self.board.send_replace(Arc::clone(&board));
        }
        Ok(board)
    }

    pub(crate) async fn read_roster(&self) -> Result<Arc<[Presence]>, Status> {
        let mut roster = self.queue.roster().await?;
        roster.sort_by(|one, other| (&one.name, &one.id).cmp(&(&other.name, &other.id)));
        let roster: Arc<[Presence]> = roster.into();
        self.roster.send_replace(Arc::clone(&roster));
        Ok(roster)
    }
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every call to the store blocks, so it is made through this.
pub(crate) async fn in_store<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, Status> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|panic| Status::internal(panic.to_string()))?.map_err(to_status)
}

/// A bucket that is down may come back. A disk that refuses a write will refuse it again.
fn to_status(error: StoreError) -> Status {
    match error {
        StoreError::Bucket { .. } => Status::unavailable(error.to_string()),
        StoreError::Escapes(_) => Status::invalid_argument(error.to_string()),
        _ => Status::internal(error.to_string()),
    }
}

impl From<QueueError> for Status {
    fn from(error: QueueError) -> Self {
        Self::unavailable(error.to_string())
    }
}
