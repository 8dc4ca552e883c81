//! This module waits for a condition, and fails the test if it does not come true in time.

use std::time::{Duration, Instant};

/// A test waits this long for something that normally takes a few seconds.
pub(crate) const WAIT_TIMEOUT: Duration = Duration::from_mins(3);

const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Waits until `condition` is true. `description` completes the words "waiting until".
///
/// If the test fails here, each of its child processes is killed and prints its output so far.
#[track_caller]
pub(crate) fn wait_until(description: &str, condition: impl FnMut() -> bool) {
    let came_true = comes_true_within(WAIT_TIMEOUT, condition);
    assert!(came_true, "gave up after {WAIT_TIMEOUT:?} of waiting until {description}");
}

/// Asks `condition` again and again, and returns whether it was true before `timeout` passed.
pub(crate) fn comes_true_within(timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + timeout;
    let mut pause = SHORTEST_PAUSE;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        // The pause grows, so that a short wait ends quickly and a long one uses little CPU time.
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    true
}
