//! This module groups the values of one variable, such as success or input tokens, by scenario.
//!
//! Scenarios differ from each other far more than two versions of an agent do. So the gate compares
//! the sides within each scenario, and then averages those differences over the suite. Statisticians
//! call such a group a *stratum*, and several of them *strata*. Every gate check works on strata.

use std::f64::consts::LN_2;

use super::MIN_TRIALS_TO_PASS;
use super::observation::{Observation, ScenarioSample};
use crate::statistics::{ContingencyTable, Proportion, mean, median, variance};

/// The variance of a logarithm is taken to be at least this, which is a spread of 2%. Without a
/// floor, the smallest change to a perfectly steady agent would look certain.
pub(super) const MIN_LOG_VARIANCE: f64 = 0.0004;

/// A stratum holds the known values of one variable in one scenario. Each side has at least one.
#[derive(Debug, Clone)]
pub(super) struct Stratum<'a> {
    pub(super) scenario: &'a str,
    /// Each value comes from the trial at this position among the scenario's trials.
    pub(super) trial_positions: Vec<usize>,
    /// The baseline's values come first, and the candidate's follow.
    pub(super) values: Vec<f64>,
    baseline_size: usize,
}

/// Returns a stratum for each scenario in which both sides know the variable.
pub(super) fn stratify<'a>(
    samples: &[ScenarioSample<'a>],
    read_variable: impl Fn(&Observation) -> Option<f64>,
) -> Vec<Stratum<'a>> {
    samples.iter().filter_map(|sample| Stratum::new(sample, &read_variable)).collect()
}

/// Returns the plain mean of a number over the strata, so that every scenario has the same weight
/// however many trials it has.
pub(super) fn mean_over<'a>(strata: &[Stratum<'a>], number: impl Fn(&Stratum<'a>) -> f64) -> f64 {
    strata.iter().map(number).sum::<f64>() / strata.len() as f64
}

/// Returns whether at least half of the strata have enough trials to show their spread, which a
/// confidence bound depends on.
pub(super) fn supports_confidence_bound(strata: &[Stratum]) -> bool {
    let large = strata.iter().filter(|stratum| stratum.smaller_side_size() >= MIN_TRIALS_TO_PASS);
    2 * large.count() >= strata.len()
}

impl<'a> Stratum<'a> {
    fn new(
        sample: &ScenarioSample<'a>,
        read_variable: impl Fn(&Observation) -> Option<f64>,
    ) -> Option<Self> {
        let trial_count = sample.baseline.len() + sample.candidate.len();
        let mut trial_positions = Vec::with_capacity(trial_count);
        let mut values = Vec::with_capacity(trial_count);
        for (position, trial) in sample.baseline.iter().chain(&sample.candidate).enumerate() {
            if let Some(value) = read_variable(trial) {
                trial_positions.push(position);
                values.push(value);
            }
        }

        let baseline_size =
            trial_positions.partition_point(|&position| position < sample.baseline.len());
        if baseline_size == 0 || baseline_size == values.len() {
            return None;
        }
        Some(Self { scenario: sample.scenario, trial_positions, values, baseline_size })
    }

    /// Clips logarithms to within a factor of two of their median, so that one runaway trial cannot
    /// hide a real change. Clipping ignores the sides, so a permutation test stays exact.
    pub(super) fn clip_outliers(&mut self) {
        let centre = median(self.values.iter().copied()).unwrap_or_default();
        for value in &mut self.values {
            *value = value.clamp(centre - LN_2, centre + LN_2);
        }
    }

    /// Returns the baseline's values.
    pub(super) fn baseline(&self) -> &[f64] {
        &self.values[..self.baseline_size]
    }

    /// Returns the candidate's values.
    pub(super) fn candidate(&self) -> &[f64] {
        &self.values[self.baseline_size..]
    }

    /// Returns the number of values on the side that has fewer.
    pub(super) fn smaller_side_size(&self) -> usize {
        self.baseline().len().min(self.candidate().len())
    }

    /// Counts the ones on each side of a stratum of zeros and ones.
    pub(super) fn contingency_table(&self) -> ContingencyTable {
        let [reference, tested] = [self.baseline(), self.candidate()]
            .map(|side| Proportion::count(side.iter().map(|&value| value > 0.0)));
        ContingencyTable { reference, tested }
    }

    /// Returns the candidate's mean minus the baseline's.
    pub(super) fn difference(&self) -> f64 {
        mean(self.candidate()) - mean(self.baseline())
    }

    /// Returns the factor that turns the variance of one trial into the variance of the difference.
    /// It is `2 / k` with k trials on each side.
    pub(super) fn variance_factor(&self) -> f64 {
        1.0 / self.baseline().len() as f64 + 1.0 / self.candidate().len() as f64
    }

    /// Returns the variance of the values of both sides together.
    pub(super) fn combined_variance(&self) -> f64 {
        variance(&self.values).unwrap_or_default()
    }

    /// Returns the variance of the difference, estimated from the spread within each side.
    pub(super) fn variance_of_difference(&self) -> f64 {
        self.variance_of_mean(self.baseline()) + self.variance_of_mean(self.candidate())
    }

    fn variance_of_mean(&self, side: &[f64]) -> f64 {
        // A side with one value has no spread of its own, so it uses that of both sides together.
        variance(side).unwrap_or_else(|| self.combined_variance()) / side.len() as f64
    }
}
