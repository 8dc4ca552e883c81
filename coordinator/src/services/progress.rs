//! This module streams the progress of a submission to a client that watches it.

use std::sync::Arc;
use std::time::Duration;

use canarygrid_proto::{EndedAttempt, Progress};
use canarygrid_store::Halt;
use futures::Stream;
use tokio::sync::watch;
use tokio::time::timeout;
use tonic::Status;

use super::summaries::find_obstacle;
use crate::proto_conversions::trial_to_proto;
use crate::queue::{AttemptEvent, QueueSnapshot, QueueStatus};
use crate::state::CoordinatorState;
use crate::stored_submission::StoredSubmission;
use crate::submissions;

/// A client gets a message this often even if the queue has not changed, because an obstacle comes
/// and goes with the workers.
const IDLE_UPDATE_INTERVAL: Duration = Duration::from_secs(2);

/// Sends one message at once and one after each change, until the submission is over. The messages
/// tell of the attempts that ended after `cursor`.
pub(super) fn stream_progress(
    state: Arc<CoordinatorState>,
    submission: Arc<StoredSubmission>,
    cursor: u64,
) -> impl Stream<Item = Result<Progress, Status>> {
    let mut snapshots = state.subscribe_to_snapshots();
    snapshots.mark_changed();
    let watcher = ProgressWatcher { state, submission, snapshots, cursor, is_over: false };

    futures::stream::try_unfold(watcher, async |mut watcher| {
        if watcher.is_over {
            return Ok(None);
        }
        let progress = watcher.wait_for_progress().await?;
        Ok(Some((progress, watcher)))
    })
}

/// The state of one client's stream.
struct ProgressWatcher {
    state: Arc<CoordinatorState>,
    submission: Arc<StoredSubmission>,
    snapshots: watch::Receiver<Arc<QueueSnapshot>>,
    /// This is the position after the last event that the client was sent.
    cursor: u64,
    is_over: bool,
}

impl ProgressWatcher {
    async fn wait_for_progress(&mut self) -> Result<Progress, Status> {
        let mut progress =
            Progress { planned: self.submission.planned_trials(), ..Progress::default() };

        let halt = match self.wait_for_queue_status().await? {
            Some(status) if status.is_over() => {
                self.close_submission(status.halt.clone()).await?;
                status.halt
            }
            Some(status) => {
                progress.queued = status.queued();
                progress.running = status.running;
                progress.obstacle = find_obstacle(&self.state, &status).await?;
                status.halt
            }
            None => self.submission.read_end().await?.and_then(|end| end.halt),
        };
        if let Some(Halt::Failed(error)) = halt {
            progress.error = error;
        }

        let (events, cursor) = self.state.queue.events(&self.submission.id, self.cursor).await?;
        progress.ended = events.into_iter().map(event_to_proto).collect();
        progress.cursor = cursor;

        self.cursor = cursor;
        self.is_over = progress.queued + progress.running == 0;
        Ok(progress)
    }

    /// Waits for the next snapshot, and returns the submission's status in it. Returns `None` if the
    /// submission has been closed.
    async fn wait_for_queue_status(&mut self) -> Result<Option<QueueStatus>, Status> {
        let id = &self.submission.id;
        loop {
            timeout(IDLE_UPDATE_INTERVAL, self.snapshots.changed()).await.ok();
            let status = self.snapshots.borrow_and_update().get(id).cloned();
            if status.is_some() {
                return Ok(status);
            }

            let is_still_open = submissions::rebuild_queue(&self.state, id).await?;
            if !is_still_open {
                return Ok(None);
            }
        }
    }

    /// Closes the submission before the client hears that it is over, so that the client then finds
    /// its end in the store.
    async fn close_submission(&self, halt: Option<Halt>) -> Result<(), Status> {
        // A store that has failed will probably fail again, and the client must hear the first error.
        let store_has_failed = matches!(halt, Some(Halt::Failed(_)));
        let closed = submissions::close(&self.state, &self.submission, halt).await;
        if store_has_failed { Ok(()) } else { closed }
    }
}

fn event_to_proto(event: AttemptEvent) -> EndedAttempt {
    EndedAttempt {
        trial: Some(trial_to_proto(event.trial)),
        outcome_json: serde_json::json!(event.outcome).to_string(),
        will_retry: event.will_retry,
    }
}
