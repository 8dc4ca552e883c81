//! This module decides which failed calls to a coordinator to repeat, and how long to wait first.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use tonic::{Code, Status};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// This limit only keeps the multiplier from overflowing. The longest pause is reached much sooner.
const MAX_DOUBLINGS: u32 = 16;

/// Returns whether the same call may succeed later.
pub fn is_transient(status: &Status) -> bool {
    // A status has a source only if the transport made it, and not the coordinator.
    status.source().is_some()
        || matches!(
            status.code(),
            Code::Unavailable | Code::Unknown | Code::Cancelled | Code::DeadlineExceeded
        )
}

/// Returns whether the coordinator refused a call because a newer release stored the run.
///
/// In a grid of mixed versions, another coordinator can answer the same call.
pub fn is_coordinator_too_old(status: &Status) -> bool {
    // Release 0.1.0 has no status code for this case, so its wording is the only sign.
    status.code() == Code::Internal && status.message().ends_with("upgrade canarygrid")
}

/// Returns what went wrong. If the transport made the status, only its innermost error says that.
pub fn cause(status: &Status) -> String {
    match std::iter::successors(status.source(), |&error| error.source()).last() {
        Some(innermost) => innermost.to_string(),
        None => status.message().to_owned(),
    }
}

/// A series of pauses that double in length.
///
/// Each pause is shortened at random, so that a grid's workers do not all come back at once.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    /// Returns whether there has been no pause yet.
    pub fn is_fresh(&self) -> bool {
        self.failures == 0
    }

    /// Sleeps for the next pause of the series.
    pub async fn pause(&mut self) {
        let multiplier = 2_u32.pow(self.failures.min(MAX_DOUBLINGS));
        let full_pause = FIRST_PAUSE.saturating_mul(multiplier).min(LONGEST_PAUSE);
        self.failures = self.failures.saturating_add(1);

        let fraction = 0.5 + draw_random_fraction() / 2.0;
        tokio::time::sleep(full_pause.mul_f64(fraction)).await;
    }

    /// Repeats `call` until it has an answer that waiting will not change.
    ///
    /// A coordinator that is too old for the run has not given such an answer. A worker's calls are
    /// spread over all the coordinators of its grid, so giving up would lose an attempt that the
    /// next coordinator could store.
    pub async fn retry<T, F>(mut call: impl FnMut() -> F) -> Result<T, Status>
    where
        F: Future<Output = Result<T, Status>>,
    {
        let mut backoff = Self::default();
        loop {
            match call().await {
                Err(status) if is_transient(&status) => {
                    tracing::debug!(cause = status.message(), "calling the coordinator again");
                }
                Err(status) if is_coordinator_too_old(&status) => {
                    tracing::warn!(cause = status.message(), "waiting for a newer coordinator");
                }
                answer => return answer,
            }
            backoff.pause().await;
        }
    }
}

/// Returns a number from 0 to 1. Each `RandomState` has new random keys, which saves a dependency.
fn draw_random_fraction() -> f64 {
    RandomState::new().hash_one(()) as f64 / u64::MAX as f64
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::*;

    /// Retries a call that fails once with `failure` and then succeeds.
    async fn retry_after(failure: Status) -> Result<(), Status> {
        let mut answers = [Err(failure), Ok(())].into_iter();
        Backoff::retry(|| ready(answers.next().unwrap())).await
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_is_repeated_after_an_outage() {
        assert!(retry_after(Status::unavailable("the queue is down")).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_is_repeated_after_release_0_1_0_could_not_read_the_plan() {
        let message = "run/plan.json has format 2, and this canarygrid reads 1; upgrade canarygrid";
        assert!(retry_after(Status::internal(message)).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn any_other_refusal_is_final() {
        let refusal = retry_after(Status::internal("the disk is full")).await.unwrap_err();
        assert_eq!(refusal.message(), "the disk is full");
    }
}
