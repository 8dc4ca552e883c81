//! This module keeps all of a worker's trials within the rate limits of one provider.
//!
//! It limits how many calls are in flight, and it pauses all calls when the provider asks for that.

use std::num::NonZero;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hyper::header::{HeaderMap, RETRY_AFTER};
use jiff::Timestamp;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

/// A longer pause would make harnesses give up on their calls. The harness still receives the provider's
/// `Retry-After` header unchanged.
const MAX_PAUSE: Duration = Duration::from_mins(2);

/// A rate limiter decides when the next call to a provider may start.
#[derive(Debug)]
pub(crate) struct RateLimiter {
    slots: Semaphore,
    paused_until: Mutex<Instant>,
}

impl RateLimiter {
    /// Creates a limiter that allows this many calls at once, or any number if that is `None`.
    pub(crate) fn new(max_calls_at_once: Option<NonZero<u32>>) -> Self {
        let slot_count = match max_calls_at_once {
            Some(limit) => limit.get() as usize,
            None => Semaphore::MAX_PERMITS,
        };
        Self { slots: Semaphore::new(slot_count), paused_until: Mutex::new(Instant::now()) }
    }

    /// Waits until a call may start. The call keeps its slot until the returned value is dropped.
    pub(crate) async fn acquire_slot(&self) -> Option<SemaphorePermit<'_>> {
        let slot = self.slots.acquire().await.ok();

        // Another refusal can extend the pause while this call sleeps.
        while let Some(pause) = self.remaining_pause() {
            tokio::time::sleep(pause).await;
        }
        slot
    }

    /// Pauses all calls for as long as the `Retry-After` header of a refusal asks. Returns the
    /// length of that pause, if it asks for one.
    pub(crate) fn honor_retry_after(
        &self,
        refusal_headers: &HeaderMap,
        now: Timestamp,
    ) -> Option<Duration> {
        let wait = read_retry_after(refusal_headers, now)?.min(MAX_PAUSE);
        let end_of_wait = Instant::now() + wait;

        let mut paused_until = self.lock_paused_until();
        *paused_until = (*paused_until).max(end_of_wait);
        Some(wait)
    }

    fn remaining_pause(&self) -> Option<Duration> {
        let remaining = self.lock_paused_until().saturating_duration_since(Instant::now());
        if remaining.is_zero() { None } else { Some(remaining) }
    }

    fn lock_paused_until(&self) -> MutexGuard<'_, Instant> {
        self.paused_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Reads the `Retry-After` header, which holds either a number of seconds or a date.
fn read_retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }

    let date = jiff::fmt::rfc2822::parse(value).ok()?;
    Duration::try_from(date.timestamp().duration_since(now)).ok()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn retry_after(value: &str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(RETRY_AFTER, value.parse().unwrap());
        headers
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_waits_for_a_slot_and_for_retry_after() {
        let limiter = RateLimiter::new(NonZero::new(1));
        let start = Instant::now();

        let first_slot = limiter.acquire_slot().await;
        assert!(limiter.acquire_slot().now_or_never().is_none());

        limiter.honor_retry_after(&retry_after("90"), Timestamp::UNIX_EPOCH);
        drop(first_slot);
        let _second_slot = limiter.acquire_slot().await;
        assert_eq!(start.elapsed().as_secs(), 90);
    }

    #[test]
    fn a_date_is_a_wait_only_until_it_has_passed() {
        let headers = retry_after("Wed, 01 Jan 2025 12:00:30 GMT");
        let before = "2025-01-01T12:00:00Z".parse().unwrap();
        let after = "2025-01-01T12:01:00Z".parse().unwrap();

        assert_eq!(read_retry_after(&headers, before), Some(Duration::from_secs(30)));
        assert_eq!(read_retry_after(&headers, after), None);
    }
}
