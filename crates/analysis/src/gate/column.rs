//! One measure in one scenario, and what follows from it over a suite.

use std::f64::consts::LN_2;

use super::MIN_TRIALS;
use super::sample::{Observation, Sample};
use crate::statistics::{Tally, average, median, normal_quantile, student_quantile, variance};

/// A spread of 2% in cost. Without it, the least change to a steady agent would be certain.
pub(super) const LEAST_VARIANCE: f64 = 0.0004;

/// The known values, of which each side has at least one.
#[derive(Debug, Clone)]
pub(super) struct Column<'a> {
    pub(super) scenario: &'a str,
    /// Which of the scenario's trials the values come from.
    pub(super) trials: Vec<usize>,
    /// The baseline's, then the candidate's.
    pub(super) values: Vec<f64>,
    baseline_count: usize,
}

impl<'a> Column<'a> {
    /// A column for each scenario where both sides know the value.
    pub(super) fn across(
        samples: &[Sample<'a>],
        value: impl Fn(&Observation) -> Option<f64>,
    ) -> Vec<Self> {
        let column = |sample: &Sample<'a>| {
            let all = sample.sides.iter().flatten().enumerate();
            let (trials, values): (Vec<_>, Vec<_>) =
                all.filter_map(|(position, trial)| Some((position, value(trial)?))).unzip();
            let baseline_count = trials.partition_point(|trial| *trial < sample.sides[0].len());
            let is_on_both_sides = (1..values.len()).contains(&baseline_count);
            is_on_both_sides.then_some(Self {
                scenario: sample.scenario,
                trials,
                values,
                baseline_count,
            })
        };
        samples.iter().filter_map(column).collect()
    }

    /// Holds logarithms within a factor of two of their median. This is blind to the side, so a
    /// shuffle test stays exact.
    pub(super) fn clipped(&self) -> Self {
        let centre = median(self.values.iter().copied()).unwrap_or_default();
        let values = self.values.iter().map(|value| value.clamp(centre - LN_2, centre + LN_2));
        Self { values: values.collect(), trials: self.trials.clone(), ..*self }
    }

    pub(super) fn sides(&self) -> [&[f64]; 2] {
        self.values.split_at(self.baseline_count).into()
    }

    /// For a column of zeros and ones.
    pub(super) fn tallies(&self) -> [Tally; 2] {
        self.sides().map(|side| Tally::of(side.iter().map(|value| *value > 0.0)))
    }

    pub(super) fn difference(&self) -> f64 {
        let [baseline, candidate] = self.sides().map(average);
        candidate - baseline
    }

    /// The variance of the difference, were that of one trial 1: `2 / k` with k trials a side.
    pub(super) fn leverage(&self) -> f64 {
        self.sides().iter().map(|side| 1.0 / side.len() as f64).sum()
    }

    /// Over both sides together.
    pub(super) fn variance(&self) -> f64 {
        variance(&self.values).unwrap_or_default()
    }

    /// A side with one value borrows the variance of both together.
    fn variance_of_difference(&self) -> f64 {
        let of_mean =
            |side: &&[f64]| variance(side).unwrap_or_else(|| self.variance()) / side.len() as f64;
        self.sides().iter().map(of_mean).sum()
    }

    fn fewest(&self) -> usize {
        self.baseline_count.min(self.values.len() - self.baseline_count)
    }
}

/// The plain mean over scenarios, so that each counts alike however many trials it has.
pub(super) fn mean_of<'a>(columns: &[Column<'a>], value: impl Fn(&Column<'a>) -> f64) -> f64 {
    columns.iter().map(value).sum::<f64>() / columns.len() as f64
}

/// A bound rests on measured spread, so at least half of the scenarios must show some.
pub(super) fn can_be_bounded(columns: &[Column]) -> bool {
    2 * columns.iter().filter(|column| column.fewest() >= MIN_TRIALS).count() >= columns.len()
}

/// How far the true change in cost may lie to one side of the measured one.
pub(super) fn cost_uncertainty(columns: &[Column], confidence: f64) -> f64 {
    let (mut total, mut unsteadiness) = (0.0, 0.0);
    for column in columns {
        let part = column.variance_of_difference().max(LEAST_VARIANCE * column.leverage());
        total += part;
        unsteadiness += part * part / (column.fewest() - 1).max(1) as f64;
    }
    // Satterthwaite's degrees of freedom: few when one noisy scenario dominates.
    student_quantile(confidence, total * total / unsteadiness) * total.sqrt() / columns.len() as f64
}

/// The same for success. The second term keeps a suite that never failed from looking certain.
pub(super) fn success_uncertainty(columns: &[Column], confidence: f64) -> f64 {
    let scenarios = columns.len() as f64;
    let quantile = normal_quantile(confidence);
    let variance = mean_of(columns, Column::variance_of_difference) / scenarios;
    let one_trial = mean_of(columns, Column::leverage) / 2.0 / scenarios;
    quantile * (variance + (quantile * one_trial).powi(2)).sqrt()
}
