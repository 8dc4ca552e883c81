//! This module tracks a gateway's background tasks, and ends them when the gateway closes.
//!
//! Closing has two steps. First the gateway is *closed*, which ends its connections to the sandbox.
//! A little later, the calls to the provider that are still in flight are *abandoned*.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// A call in flight may continue for this long after the gateway closes, so that it can be metered.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

/// This holds the background tasks of one gateway. Clones share the same tasks.
#[derive(Clone, Default)]
pub(crate) struct TaskGroup {
    tracker: TaskTracker,
    closed: CancellationToken,
    abandoned: CancellationToken,
}

impl TaskGroup {
    /// Starts a task that the gateway waits for. The task must end itself once it is abandoned.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(task);
    }

    /// Starts a task that is dropped when the gateway closes.
    pub(crate) fn spawn_until_closed(&self, task: impl Future<Output: Send> + Send + 'static) {
        self.tracker.spawn(self.closed.clone().run_until_cancelled_owned(task));
    }

    /// Waits until the gateway closes.
    pub(crate) async fn wait_until_closed(&self) {
        self.closed.cancelled().await;
    }

    /// Takes the first step of closing.
    pub(crate) fn close(&self) {
        self.closed.cancel();
    }

    /// Runs `work`, or returns `None` if the calls in flight are abandoned first.
    pub(crate) async fn run_until_abandoned<F: Future>(&self, work: F) -> Option<F::Output> {
        self.abandoned.run_until_cancelled(work).await
    }

    /// Takes both steps of closing, with the grace period between them, and waits for every task.
    pub(crate) async fn shut_down(&self) {
        self.closed.cancel();
        self.tracker.close();
        tokio::time::timeout(GRACE_PERIOD, self.tracker.wait()).await.ok();

        self.abandoned.cancel();
        self.tracker.wait().await;
    }

    /// Takes both steps of closing at once, and waits for nothing.
    pub(crate) fn cancel_all(&self) {
        self.closed.cancel();
        self.abandoned.cancel();
    }
}
