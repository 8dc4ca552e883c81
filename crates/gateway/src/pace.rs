//! Keeps all of a worker's trials within one provider's rate limits.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hyper::header::{HeaderMap, RETRY_AFTER};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

/// A longer wait would only time every trial out. The harness still gets the header as it came.
const LONGEST_PAUSE: Duration = Duration::from_mins(2);

#[derive(Debug)]
pub(crate) struct Pace {
    slots: Semaphore,
    paused_until: Mutex<Instant>,
}

impl Pace {
    pub(crate) fn new(most_at_once: Option<NonZero<u32>>) -> Self {
        let slots = most_at_once.map_or(Semaphore::MAX_PERMITS, |most| most.get() as usize);
        Self { slots: Semaphore::new(slots), paused_until: Mutex::new(Instant::now()) }
    }

    /// The turn lasts until the permit is dropped.
    pub(crate) async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        let permit = self.slots.acquire().await.ok();
        while let Some(pause) = self.pause_left() {
            tokio::time::sleep(pause).await;
        }
        permit
    }

    /// Holds back every call for as long as a refusal asks.
    pub(crate) fn heed(&self, refusal: &HeaderMap) {
        let Some(wait) =
            refusal.get(RETRY_AFTER).and_then(|value| parse_wait(value.to_str().ok()?))
        else {
            return;
        };
        let mut until = self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        *until = (*until).max(Instant::now() + wait.min(LONGEST_PAUSE));
    }

    fn pause_left(&self) -> Option<Duration> {
        let until = *self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        until.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
    }
}

/// Seconds, or a date.
fn parse_wait(value: &str) -> Option<Duration> {
    match value.trim().parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => jiff::fmt::rfc2822::parse(value)
            .ok()?
            .timestamp()
            .duration_since(jiff::Timestamp::now())
            .try_into()
            .ok(),
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_call_waits_for_a_slot_and_for_retry_after() {
        let (pace, start) = (Pace::new(NonZero::new(1)), Instant::now());
        let first = pace.turn().await;
        assert!(pace.turn().now_or_never().is_none());
        pace.heed(&HeaderMap::from_iter([(RETRY_AFTER, 90.into())]));
        drop(first);
        drop(pace.turn().await);
        assert_eq!(start.elapsed().as_secs(), 90);
    }
}
