//! This module defines the clock of the wire log, which simulated idle time moves ahead.
//!
//! A live provider knows nothing of that, so its dates are still compared with the real clock.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_clock::Clock;
use jiff::Timestamp;

/// A clock that can skip time. Clones show the same time.
#[derive(Clone)]
pub(crate) struct WireClock {
    real: Clock,
    skipped: Arc<Mutex<Duration>>,
}

impl WireClock {
    pub(crate) fn new(real: Clock) -> Self {
        Self { real, skipped: Arc::default() }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.real.now().checked_add(*self.lock_skipped()).unwrap_or(Timestamp::MAX)
    }

    pub(crate) fn skip(&self, time: Duration) {
        let mut skipped = self.lock_skipped();
        *skipped = skipped.saturating_add(time);
    }

    /// Returns a clock that always shows the same time as this one.
    pub(crate) fn to_clock(&self) -> Clock {
        let clock = self.clone();
        Clock::from_fn(move || clock.now())
    }

    fn lock_skipped(&self) -> MutexGuard<'_, Duration> {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
