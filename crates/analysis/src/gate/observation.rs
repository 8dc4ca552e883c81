//! This module reduces a trial to the values that the gate checks test.
//!
//! Metrics are tested as logarithms. A difference between logarithms is a ratio, so a rise of 10%
//! weighs the same in a scenario that takes a thousand tokens as in one that takes a million.

use std::cmp::Ordering;

use canarygrid_transcript::Family;

use crate::{Metric, TrialRow};

/// The tool mix has one share for each family of tools.
pub(super) const FAMILY_COUNT: usize = Family::ALL.len();

/// The gate tests an agent's consumption, which is its tool calls and tokens, and the dollars that
/// it cost. Time is not tested, because it differs from day to day even when nothing has changed.
pub(super) const CONSUMPTION_AND_DOLLARS: [LogMetric; 4] = [
    LogMetric::count(Metric::ToolCallCount),
    LogMetric::count(Metric::TokensIn),
    LogMetric::count(Metric::TokensOut),
    // Dollars are rounded to millionths, so half of one stands in for zero.
    LogMetric { metric: Metric::CostUsd, floor: 0.000_000_5 },
];

/// This is a metric whose logarithm a gate check tests.
#[derive(Debug, Clone, Copy)]
pub(super) struct LogMetric {
    pub(super) metric: Metric,
    /// Smaller values are raised to this one, because zero has no logarithm.
    pub(super) floor: f64,
}

impl LogMetric {
    /// Describes a metric of whole numbers, in which one half stands in for zero.
    const fn count(metric: Metric) -> Self {
        Self { metric, floor: 0.5 }
    }
}

/// An observation is what the gate knows of one trial. `None` is unknown, and all values are finite.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Observation {
    /// This is indexed by metric. Only the metrics that a gate check tests are filled in.
    logarithms: [Option<f64>; Metric::ALL.len()],
    pub(crate) success: Option<bool>,
    /// This is each family's share of the tool calls. All are zero if the trial made no call.
    pub(super) tool_mix: Option<[f64; FAMILY_COUNT]>,
}

impl Observation {
    /// Reads a trial's success, its tool mix and the logarithms of the given metrics.
    pub(super) fn new(trial: &TrialRow, metrics: impl IntoIterator<Item = LogMetric>) -> Self {
        let mut logarithms = [None; Metric::ALL.len()];
        for LogMetric { metric, floor } in metrics {
            let value = trial.measures.get(metric).filter(|value| value.is_finite());
            logarithms[metric as usize] = value.map(|value| value.max(floor).ln());
        }
        Self { logarithms, success: trial.status.success(), tool_mix: compute_tool_mix(trial) }
    }

    /// Returns the natural logarithm of a metric, if it is known.
    pub(crate) fn logarithm(&self, metric: Metric) -> Option<f64> {
        self.logarithms[metric as usize]
    }

    /// Returns the same logarithm for calibration to change.
    pub(crate) fn logarithm_mut(&mut self, metric: Metric) -> Option<&mut f64> {
        self.logarithms[metric as usize].as_mut()
    }

    /// Orders observations by their values. The order means nothing, but it is always the same.
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

fn compute_tool_mix(trial: &TrialRow) -> Option<[f64; FAMILY_COUNT]> {
    let calls_by_family = &trial.measures.families;
    let total_calls: f64 = calls_by_family.values().sum();
    if calls_by_family.is_empty() || !total_calls.is_finite() {
        return None;
    }

    Some(Family::ALL.map(|family| match calls_by_family.get(&family) {
        Some(calls) if total_calls > 0.0 => calls / total_calls,
        _ => 0.0,
    }))
}

/// A sample holds both sides' observations of one scenario.
#[derive(Debug, Clone)]
pub(crate) struct ScenarioSample<'a> {
    pub(crate) scenario: &'a str,
    pub(crate) baseline: Vec<Observation>,
    pub(crate) candidate: Vec<Observation>,
}

impl ScenarioSample<'_> {
    /// Returns the number of trials on the side that has fewer.
    pub(super) fn smaller_side_size(&self) -> usize {
        self.baseline.len().min(self.candidate.len())
    }
}
