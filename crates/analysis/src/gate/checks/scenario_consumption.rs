//! This gate check asks whether tool calls, tokens or dollars rose sharply in any one scenario.
//!
//! A t statistic is a difference divided by its standard error. A few trials estimate that error
//! badly, and a scenario whose trials happen to agree would look certain. The *moderated* t
//! therefore blends each scenario's variance with the variance that is typical of the suite.
//!
//! Many scenarios and four metrics would give chance many tries. So each rise is compared with the
//! *largest* moderated t of each permutation, which is the max-T correction. The check has no
//! confidence bound and no pass margin.

use super::definition::{
    CheckContext, GateCheck, PreparedCheck, log_ratio_to_percent, select_notable_effects,
};
use crate::Metric;
use crate::gate::effect::{Effect, Measure};
use crate::gate::observation::{CONSUMPTION_AND_DOLLARS, ScenarioSample};
use crate::gate::permutation::{Formula, TestStatistic, WeightedStratum, find_largest};
use crate::gate::stratum::{MIN_LOG_VARIANCE, Stratum, stratify};
use crate::statistics::{median, sum_of_squares};

/// This is the entry for the list of gate checks.
pub(super) const CHECK: GateCheck = GateCheck {
    alpha: 0.010,
    metrics: &CONSUMPTION_AND_DOLLARS,
    permuted_variables: CONSUMPTION_AND_DOLLARS.len(),
    prepare,
};

/// The suite's typical variance weighs as much as this many more trials of each scenario.
const PRIOR_TRIALS: usize = 4;

/// This holds the data of each tested metric.
struct ScenarioConsumption<'a> {
    metrics: [ModeratedMetric<'a>; CONSUMPTION_AND_DOLLARS.len()],
}

/// This holds the logarithms of one metric, which are not clipped.
struct ModeratedMetric<'a> {
    metric: Metric,
    strata: Vec<Stratum<'a>>,
    /// This is added to each scenario's sum of squares, to stand for the prior trials.
    prior_sum_of_squares: f64,
}

fn prepare<'a>(samples: &[ScenarioSample<'a>]) -> Box<dyn PreparedCheck + 'a> {
    let metrics =
        CONSUMPTION_AND_DOLLARS.map(|tested| ModeratedMetric::new(tested.metric, samples));
    Box::new(ScenarioConsumption { metrics })
}

impl PreparedCheck for ScenarioConsumption<'_> {
    fn test_statistic(&self) -> Option<TestStatistic<'_>> {
        Some(TestStatistic {
            variables: self.metrics.iter().map(ModeratedMetric::weigh_strata).collect(),
            formula: Formula::WorstScenario(compute_squared_moderated_t),
        })
    }

    fn measure_effects(&self, context: &CheckContext) -> Vec<Effect> {
        let mut effects = Vec::new();
        for moderated in &self.metrics {
            let risen = moderated.strata.iter().filter(|stratum| stratum.difference() > 0.0);
            effects.extend(risen.map(|stratum| moderated.measure_effect(stratum, context)));
        }
        select_notable_effects(effects)
    }
}

impl<'a> ModeratedMetric<'a> {
    fn new(metric: Metric, samples: &[ScenarioSample<'a>]) -> Self {
        let strata = stratify(samples, |trial| trial.logarithm(metric));
        let variances = strata.iter().map(Stratum::combined_variance);
        let typical_variance = median(variances).unwrap_or_default().max(MIN_LOG_VARIANCE);
        Self { metric, strata, prior_sum_of_squares: PRIOR_TRIALS as f64 * typical_variance }
    }

    fn weigh_strata(&self) -> Vec<WeightedStratum<'_>> {
        let strata = self.strata.iter();
        strata.map(|stratum| WeightedStratum { stratum, weight: self.weight_of(stratum) }).collect()
    }

    /// Returns the weight that [`compute_squared_moderated_t`] expects on a stratum's difference.
    fn weight_of(&self, stratum: &Stratum) -> f64 {
        let total_sum_of_squares = sum_of_squares(&stratum.values) + self.prior_sum_of_squares;
        (total_sum_of_squares * stratum.variance_factor()).sqrt().recip()
    }

    fn measure_effect(&self, stratum: &Stratum, context: &CheckContext) -> Effect {
        let weighted_difference = stratum.difference() * self.weight_of(stratum);
        let statistic = compute_squared_moderated_t(&[weighted_difference], stratum.values.len());

        Effect {
            measure: Measure::Cost(self.metric),
            scenario: Some(stratum.scenario.to_owned()),
            change: log_ratio_to_percent(stratum.difference()),
            interval: None,
            p_value: context.null_distribution.p_value(statistic),
            alpha: context.alpha,
            blocks_at: context.margins.block.for_scenario(self.metric),
            bound: None,
            margin: None,
        }
    }
}

/// Returns the square of the moderated t of a scenario's largest rise, or zero if nothing rose.
///
/// The t statistic needs the sum of squares within the sides, which would be slow to compute for each
/// permutation. But the total sum of squares never changes. The square of a weighted difference is
/// the share of that total which lies between the sides, so the rest is the share within them.
fn compute_squared_moderated_t(weighted_differences: &[f64], trial_count: usize) -> f64 {
    let largest_rise = find_largest(weighted_differences.iter().copied());
    let share_between_sides = largest_rise.powi(2);

    // The mean of each side uses up one degree of freedom.
    let degrees_of_freedom = trial_count + PRIOR_TRIALS - 2;
    degrees_of_freedom as f64 * share_between_sides / (1.0 - share_between_sides)
}
