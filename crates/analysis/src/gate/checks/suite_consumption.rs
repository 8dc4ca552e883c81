//! This gate check asks whether tool calls, tokens or dollars changed over the whole suite.
//!
//! A fall in calls or tokens counts as well as a rise, because less effort can be the regression.
//! Dollars count only if they rise. For each metric, the change is the mean of the scenarios'
//! differences in logarithms, after outliers are clipped.
//!
//! Testing four metrics would give chance four tries. So each change is divided by its standard
//! error, which puts them all on one scale, and is compared with the *largest* of the four in each
//! permutation. This is the max-T correction. The confidence bound uses Student's t distribution.

use super::definition::{CheckContext, Coverage, GateCheck, PreparedCheck, log_ratio_to_percent};
use crate::Metric;
use crate::gate::effect::{Effect, Measure, counts_a_fall};
use crate::gate::observation::{CONSUMPTION_AND_DOLLARS, ScenarioSample};
use crate::gate::permutation::{Formula, TestStatistic, WeightedStratum, find_largest};
use crate::gate::stratum::{
    MIN_LOG_VARIANCE, Stratum, mean_over, stratify, supports_confidence_bound,
};
use crate::statistics::student_t_quantile;

/// This is the entry for the list of gate checks.
pub(super) const CHECK: GateCheck = GateCheck {
    alpha: 0.015,
    metrics: &CONSUMPTION_AND_DOLLARS,
    permuted_variables: CONSUMPTION_AND_DOLLARS.len(),
    prepare,
};

/// This holds the data of each tested metric.
struct SuiteConsumption<'a> {
    metrics: [ClippedMetric<'a>; CONSUMPTION_AND_DOLLARS.len()],
}

/// This holds the clipped logarithms of one metric.
struct ClippedMetric<'a> {
    metric: Metric,
    strata: Vec<Stratum<'a>>,
}

fn prepare<'a>(samples: &[ScenarioSample<'a>]) -> Box<dyn PreparedCheck + 'a> {
    let metrics = CONSUMPTION_AND_DOLLARS.map(|tested| ClippedMetric::new(tested.metric, samples));
    Box::new(SuiteConsumption { metrics })
}

impl PreparedCheck for SuiteConsumption<'_> {
    fn test_statistic(&self) -> Option<TestStatistic<'_>> {
        Some(TestStatistic {
            variables: self.metrics.iter().map(ClippedMetric::weigh_strata).collect(),
            formula: Formula::WholeSuite(find_largest_harm),
        })
    }

    fn measure_effects(&self, context: &CheckContext) -> Vec<Effect> {
        let known = self.metrics.iter().filter(|clipped| !clipped.strata.is_empty());
        known.map(|clipped| clipped.measure_effect(context)).collect()
    }

    fn coverage(&self) -> Vec<Coverage> {
        let coverage = self.metrics.iter().map(|clipped| Coverage {
            measure: Measure::Cost(clipped.metric),
            scenarios: clipped.strata.len(),
        });
        coverage.collect()
    }
}

fn find_largest_harm(z_scores: &[f64]) -> f64 {
    let by_metric = CONSUMPTION_AND_DOLLARS.iter().zip(z_scores);
    find_largest(by_metric.map(|(tested, &z_score)| find_harm(tested.metric, z_score)))
}

/// Returns the size of a change in the direction that blocks. An improvement is negative.
fn find_harm(metric: Metric, change: f64) -> f64 {
    if counts_a_fall(metric) { change.abs() } else { change }
}

/// Returns the highest change in the suite's dollars, in percent, that the trials leave plausible
/// with this confidence. It is `None` if too few trials know their dollars.
pub(crate) fn bound_change_in_dollars(samples: &[ScenarioSample], confidence: f64) -> Option<f64> {
    let dollars = ClippedMetric::new(Metric::CostUsd, samples);
    if dollars.strata.is_empty() {
        return None;
    }
    let change = mean_over(&dollars.strata, Stratum::difference);
    Some(log_ratio_to_percent(change + dollars.compute_margin_of_error(confidence)?))
}

impl<'a> ClippedMetric<'a> {
    fn new(metric: Metric, samples: &[ScenarioSample<'a>]) -> Self {
        let mut strata = stratify(samples, |trial| trial.logarithm(metric));
        for stratum in &mut strata {
            stratum.clip_outliers();
        }
        Self { metric, strata }
    }

    /// Weighs the strata so that their differences add up to a z-score, which is the suite's change
    /// divided by its standard error.
    fn weigh_strata(&self) -> Vec<WeightedStratum<'_>> {
        let weight = (self.null_standard_error() * self.strata.len() as f64).recip();
        self.strata.iter().map(|stratum| WeightedStratum { stratum, weight }).collect()
    }

    fn measure_effect(&self, context: &CheckContext) -> Effect {
        let change = mean_over(&self.strata, Stratum::difference);
        let harm = find_harm(self.metric, change);
        let z_score = harm / self.null_standard_error();
        let margin_of_error = self.compute_margin_of_error(context.confidence);

        Effect {
            measure: Measure::Cost(self.metric),
            scenario: None,
            change: log_ratio_to_percent(change),
            interval: margin_of_error
                .map(|error| [change - error, change + error].map(log_ratio_to_percent)),
            p_value: context.null_distribution.p_value(z_score),
            alpha: context.alpha,
            blocks_at: context.margins.block.for_suite(self.metric),
            bound: margin_of_error.map(|error| log_ratio_to_percent((harm + error).max(0.0))),
            margin: Some(context.margins.pass.for_suite(self.metric)),
        }
    }

    /// Returns the standard deviation of the suite's change over all permutations.
    fn null_standard_error(&self) -> f64 {
        let measured = mean_over(&self.strata, |stratum| {
            stratum.combined_variance() * stratum.variance_factor()
        });
        let floor = MIN_LOG_VARIANCE * mean_over(&self.strata, Stratum::variance_factor);
        (measured.max(floor) / self.strata.len() as f64).sqrt()
    }

    /// Returns how far the true change may lie to one side of the measured change, or `None` if
    /// there are too few trials to say.
    fn compute_margin_of_error(&self, confidence: f64) -> Option<f64> {
        if !supports_confidence_bound(&self.strata) {
            return None;
        }

        let mut total_variance = 0.0;
        let mut satterthwaite_denominator = 0.0;
        for stratum in &self.strata {
            let floor = MIN_LOG_VARIANCE * stratum.variance_factor();
            let variance = stratum.variance_of_difference().max(floor);
            let degrees_of_freedom = (stratum.smaller_side_size() - 1).max(1);
            total_variance += variance;
            satterthwaite_denominator += variance * variance / degrees_of_freedom as f64;
        }

        // Satterthwaite's formula allows few degrees of freedom, and so widens the bound, when one
        // noisy scenario dominates the variance.
        let degrees_of_freedom = total_variance * total_variance / satterthwaite_denominator;
        let quantile = student_t_quantile(confidence, degrees_of_freedom);
        Some(quantile * total_variance.sqrt() / self.strata.len() as f64)
    }
}
