//! This module keeps the time that we or the provider cost an agent off that agent's stopwatch.
//!
//! Both ways of doing so have a limit, so that a provider that never recovers cannot keep a trial
//! alive for ever.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use canarygrid_wire::Lane;

use crate::stopwatch::{Stopwatch, StopwatchPause};

/// After this many failures with no answer between them, the stopwatch is no longer paused. The
/// agent then runs out of time, and the provider's last error is the attempt's outcome.
const MAX_FAILURES_IN_A_ROW: usize = 10;

/// This adjusts one agent's stopwatch as its calls are held, fail and are answered.
pub(super) struct AgentTime {
    stopwatch: Stopwatch,
    state: Mutex<FailureHistory>,
}

/// This is what has to be remembered of the provider's failures.
struct FailureHistory {
    failures_in_a_row: usize,
    /// The stopwatch showed this when the first of the main lane's unanswered calls arrived.
    outage_start: Option<Duration>,
    /// The stopwatch may still be set back by this much in all.
    returnable_time: Duration,
}

impl AgentTime {
    /// Starts to adjust the `stopwatch` of an agent that may run for `timeout`.
    pub(super) fn new(stopwatch: Stopwatch, timeout: Duration) -> Self {
        let history =
            FailureHistory { failures_in_a_row: 0, outage_start: None, returnable_time: timeout };
        Self { stopwatch, state: Mutex::new(history) }
    }

    /// Returns the time on the agent's stopwatch.
    pub(super) fn elapsed(&self) -> Duration {
        self.stopwatch.elapsed()
    }

    /// Pauses the stopwatch until the result is dropped, unless the provider keeps failing.
    pub(super) fn pause(&self) -> Option<StopwatchPause> {
        if self.lock().failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
            return None;
        }
        Some(self.stopwatch.pause())
    }

    /// Notes that the provider failed a call which arrived when the stopwatch showed `arrival`.
    pub(super) fn note_failure(&self, lane: Lane, arrival: Duration) {
        let mut history = self.lock();
        history.failures_in_a_row += 1;
        if lane == Lane::Main {
            history.outage_start.get_or_insert(arrival);
        }
    }

    /// Notes that the provider answered a call which arrived when the stopwatch showed `arrival`.
    ///
    /// If that ends an outage, the agent gets back what it spent on failed calls and between them.
    /// Only the main lane counts, because an agent can go on working while another lane fails.
    pub(super) fn note_answer(&self, lane: Lane, arrival: Duration) {
        let mut history = self.lock();
        history.failures_in_a_row = 0;
        if lane == Lane::Main
            && let Some(outage_start) = history.outage_start.take()
        {
            let lost_time = arrival.saturating_sub(outage_start).min(history.returnable_time);
            history.returnable_time -= lost_time;
            self.stopwatch.set_back(lost_time);
        }
    }

    fn lock(&self) -> MutexGuard<'_, FailureHistory> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::advance;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn start(timeout: Duration) -> AgentTime {
        AgentTime::new(Stopwatch::start_with(|| Duration::ZERO), timeout)
    }

    /// Plays a failed call, and a call that is answered `wait` later.
    async fn play_outage(time: &AgentTime, lane: Lane, wait: Duration) {
        time.note_failure(lane, time.elapsed());
        advance(wait).await;
        time.note_answer(lane, time.elapsed());
    }

    #[tokio::test(start_paused = true)]
    async fn outages_of_the_main_lane_are_given_back_up_to_one_timeout() {
        let time = start(60 * SECOND);

        play_outage(&time, Lane::Side, 5 * SECOND).await;
        play_outage(&time, Lane::Main, 40 * SECOND).await;
        assert_eq!(time.elapsed(), 5 * SECOND);

        play_outage(&time, Lane::Main, 40 * SECOND).await;
        assert_eq!(time.elapsed(), 25 * SECOND);
    }

    #[tokio::test]
    async fn a_provider_that_keeps_failing_no_longer_pauses_the_stopwatch() {
        let time = start(SECOND);
        for _ in 0..MAX_FAILURES_IN_A_ROW {
            assert!(time.pause().is_some());
            time.note_failure(Lane::Main, Duration::ZERO);
        }
        assert!(time.pause().is_none());

        time.note_answer(Lane::Main, Duration::ZERO);
        assert!(time.pause().is_some());
    }
}
