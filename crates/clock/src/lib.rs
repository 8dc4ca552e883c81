//! This crate is the only one that asks the system for the date and time.
//!
//! Every other crate is given a [`Clock`], so a test can choose the time instead of waiting for it.
//! Timeouts and other durations use `tokio::time`, which tests can already pause and advance.

mod stops;

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

pub use stops::ProcessStops;

/// A source of the current date and time. Clones share one source.
#[derive(Clone)]
pub struct Clock(Arc<dyn Fn() -> Timestamp + Send + Sync>);

impl Clock {
    /// Returns the clock of the machine.
    pub fn system() -> Self {
        #[allow(clippy::disallowed_methods, reason = "this is the one place that reads the time")]
        Self::from_fn(Timestamp::now)
    }

    /// Returns a clock that always shows `time`.
    pub fn fixed(time: Timestamp) -> Self {
        Self::from_fn(move || time)
    }

    /// Returns a clock that calls `read` each time it is asked.
    pub fn from_fn(read: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Arc::new(read))
    }

    /// Returns a clock that shows the same time now, and stands still while the process is stopped.
    pub fn without_stops(self) -> Self {
        let stopped_before = ProcessStops::read().total;
        Self::from_fn(move || {
            let stopped = ProcessStops::read().total.saturating_sub(stopped_before);
            let now = self.now();
            now.checked_sub(stopped).unwrap_or(now)
        })
    }

    /// Returns the current time by this clock.
    pub fn now(&self) -> Timestamp {
        (self.0)()
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::system()
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Clock").finish_non_exhaustive()
    }
}
