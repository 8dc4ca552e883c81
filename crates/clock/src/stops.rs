//! This module measures for how long this process has been stopped, as Ctrl-Z or SIGSTOP does.
//!
//! The system's clocks go on while a process is stopped, and a process is not told of SIGSTOP. So
//! one thread wakes often, and a long gap between two of its visits counts as a stop.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const VISIT_INTERVAL: Duration = Duration::from_millis(100);
/// A busy machine can delay the thread, so a shorter gap is not a stop.
const SHORTEST_STOP: Duration = Duration::from_millis(500);

/// The detector is `None` if its thread cannot start. Every gap would then look like a stop.
static DETECTOR: LazyLock<Option<Mutex<StopDetector>>> = LazyLock::new(|| {
    let visitor = thread::Builder::new().name("stop-detector".to_owned()).spawn(|| {
        loop {
            thread::sleep(VISIT_INTERVAL);
            ProcessStops::read();
        }
    });
    visitor.ok().map(|_thread| Mutex::new(StopDetector::new(Instant::now())))
});

/// This describes the stops of this process since they were first read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessStops {
    /// The process has been stopped for this long in all.
    pub total: Duration,
    /// The latest stop lasted this long.
    pub latest: Duration,
    /// The process has been running for this long since the latest stop.
    pub since_latest: Duration,
}

impl ProcessStops {
    /// Returns the stops so far. A stop that has only just ended is among them.
    pub fn read() -> Self {
        let Some(detector) = &*DETECTOR else { return Self::default() };
        let mut detector = detector.lock().unwrap_or_else(PoisonError::into_inner);
        detector.visit(Instant::now())
    }
}

/// A detector finds stops in the gaps between its visits.
struct StopDetector {
    last_visit: Instant,
    stops: ProcessStops,
}

impl StopDetector {
    fn new(now: Instant) -> Self {
        Self { last_visit: now, stops: ProcessStops::default() }
    }

    fn visit(&mut self, now: Instant) -> ProcessStops {
        let gap = now.saturating_duration_since(self.last_visit);
        self.last_visit = now;

        if gap >= SHORTEST_STOP {
            self.stops.total += gap;
            self.stops.latest = gap;
            self.stops.since_latest = Duration::ZERO;
        } else {
            self.stops.since_latest += gap;
        }
        self.stops
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_gap_is_a_stop() {
        let start = Instant::now();
        let mut detector = StopDetector::new(start);
        let mut visit_at = |millis| detector.visit(start + Duration::from_millis(millis));

        assert_eq!(visit_at(400).total, Duration::ZERO);
        assert_eq!(visit_at(9_400).total, Duration::from_secs(9));
        visit_at(11_400);

        let expected = ProcessStops {
            total: Duration::from_secs(11),
            latest: Duration::from_secs(2),
            since_latest: Duration::from_millis(100),
        };
        assert_eq!(visit_at(11_500), expected);
    }
}
