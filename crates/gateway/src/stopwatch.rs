//! This module measures how long something has run, without the time that was not its own.
//!
//! The worker times every command with a stopwatch. The gateway pauses the agent's stopwatch while
//! it holds one of the agent's calls.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_clock::ProcessStops;
use tokio::time::Instant;

/// A task that waits for a paused stopwatch looks at it no more often than this.
const SHORTEST_SLEEP: Duration = Duration::from_millis(20);

/// A stopwatch runs except while it is paused, and while this whole process is stopped, as by
/// Ctrl-Z. Clones show the same time.
#[derive(Debug, Clone)]
pub struct Stopwatch(Arc<Mutex<StopwatchState>>);

#[derive(Debug)]
struct StopwatchState {
    /// This is the time on the stopwatch when it was last read.
    elapsed: Duration,
    last_read_at: Instant,
    /// The process had been stopped for this long in all when the stopwatch was last read.
    stopped_at_last_read: Duration,
    /// This returns for how long the process has been stopped in all.
    read_stopped: fn() -> Duration,
    pause_count: usize,
}

/// A stopwatch is paused for as long as one of these exists.
pub(crate) struct StopwatchPause(Stopwatch);

impl Stopwatch {
    /// Starts a stopwatch at zero.
    pub fn start() -> Self {
        Self::start_with(|| ProcessStops::read().total)
    }

    /// Starts a stopwatch that learns from `read_stopped` how long the process has been stopped.
    pub(crate) fn start_with(read_stopped: fn() -> Duration) -> Self {
        Self(Arc::new(Mutex::new(StopwatchState {
            elapsed: Duration::ZERO,
            last_read_at: Instant::now(),
            stopped_at_last_read: read_stopped(),
            read_stopped,
            pause_count: 0,
        })))
    }

    /// Returns the time on the stopwatch.
    pub fn elapsed(&self) -> Duration {
        self.update().elapsed
    }

    /// Waits until the stopwatch shows `time`.
    pub async fn wait_until(&self, time: Duration) {
        loop {
            let remaining = time.saturating_sub(self.elapsed());
            if remaining.is_zero() {
                return;
            }
            tokio::time::sleep(remaining.max(SHORTEST_SLEEP)).await;
        }
    }

    /// Pauses the stopwatch until the result is dropped. Pauses may overlap.
    pub(crate) fn pause(&self) -> StopwatchPause {
        self.update().pause_count += 1;
        StopwatchPause(self.clone())
    }

    /// Takes `time` off the stopwatch.
    pub(crate) fn set_back(&self, time: Duration) {
        let mut state = self.update();
        state.elapsed = state.elapsed.saturating_sub(time);
    }

    /// Adds the time since the last reading, and returns the state.
    fn update(&self) -> MutexGuard<'_, StopwatchState> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let stopped = (state.read_stopped)();

        if state.pause_count == 0 {
            let newly_stopped = stopped.saturating_sub(state.stopped_at_last_read);
            let passed = now.saturating_duration_since(state.last_read_at);
            state.elapsed = (state.elapsed + passed).saturating_sub(newly_stopped);
        }
        state.last_read_at = now;
        state.stopped_at_last_read = stopped;
        state
    }
}

impl Drop for StopwatchPause {
    fn drop(&mut self) {
        self.0.update().pause_count -= 1;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use tokio::time::advance;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[tokio::test(start_paused = true)]
    async fn overlapping_pauses_are_left_out_once() {
        let stopwatch = Stopwatch::start_with(|| Duration::ZERO);

        advance(SECOND).await;
        let first = stopwatch.pause();
        advance(10 * SECOND).await;
        let second = stopwatch.pause();
        drop(first);
        advance(10 * SECOND).await;
        drop(second);
        advance(2 * SECOND).await;

        assert_eq!(stopwatch.elapsed(), 3 * SECOND);
    }

    #[tokio::test(start_paused = true)]
    async fn a_stop_of_the_process_moves_the_deadline() {
        static STOPPED_SECONDS: AtomicU64 = AtomicU64::new(7);
        let start = Instant::now();
        let stopwatch =
            Stopwatch::start_with(|| Duration::from_secs(STOPPED_SECONDS.load(Ordering::SeqCst)));

        advance(61 * SECOND).await;
        STOPPED_SECONDS.fetch_add(60, Ordering::SeqCst);
        stopwatch.wait_until(5 * SECOND).await;

        assert_eq!(start.elapsed().as_secs(), 65);
    }
}
