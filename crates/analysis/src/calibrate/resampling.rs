//! This module describes simulated comparisons: how many there are, how large, and what is changed.

use std::num::NonZeroUsize;

use serde::Serialize;

use crate::Metric;

/// This says how many comparisons are simulated, and from which seed.
#[derive(Debug, Clone, Copy)]
pub struct Resampling {
    /// This many comparisons have nothing changed. Each change gets two fifths as many, because its
    /// rate needs less precision.
    pub comparisons: NonZeroUsize,
    /// The same seed gives the same result.
    pub seed: u64,
}

impl Resampling {
    pub(super) fn unchanged_comparisons(self) -> usize {
        self.comparisons.get()
    }

    pub(super) fn changed_comparisons(self) -> usize {
        self.unchanged_comparisons().saturating_mul(2).div_ceil(5)
    }
}

/// This is the size of a simulated comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ComparisonSize {
    /// The suite has this many scenarios.
    pub scenarios: usize,
    /// Each arm has this many trials of each scenario.
    pub trials: u32,
    /// If this is true, an interim analysis may stop the run before all its trials are done.
    pub stops_early: bool,
}

impl ComparisonSize {
    /// Returns the size of a comparison that always runs all its trials.
    pub const fn fixed(scenarios: usize, trials: u32) -> Self {
        Self { scenarios, trials, stops_early: false }
    }
}

/// This is the change that a simulation applies to the candidate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum SimulatedChange {
    /// The sides differ only by chance.
    Nothing,
    /// One metric, which may be dollars, rises in every scenario.
    SuiteCost { metric: Metric, percent: f64 },
    /// Tool calls, tokens and dollars all rise in one scenario, as when an agent takes a longer way.
    ScenarioCost { percent: f64 },
    /// The suite's success rate falls by this many percentage points.
    SuccessFall { points: f64 },
}
