//! This module turns the many versions in a history of logs into a short timeline.
//!
//! Comparing every version with the next would give a hundred comparisons, each with too few trials to
//! show anything. So `change_points` finds where the trials change, the versions between two such
//! places are pooled into a period, and each period is compared with the one before it.

mod change_points;
mod periods;
#[cfg(test)]
mod tests;

pub use periods::{ComparedVersions, VersionPeriod, VersionTimeline};
