//! This gate check asks whether the success rate fell over the whole suite.
//!
//! The change is the mean of the scenarios' changes, in percentage points. The p-value comes from
//! Fisher's exact test, stratified by scenario. The confidence bound is the change plus a multiple
//! of its standard error, by the normal approximation.

use super::definition::{CheckContext, Coverage, GateCheck, PreparedCheck};
use crate::gate::effect::{Effect, Measure};
use crate::gate::observation::ScenarioSample;
use crate::gate::stratum::{Stratum, mean_over, stratify, supports_confidence_bound};
use crate::statistics::{normal_quantile, stratified_fisher_p_value};

/// This is the entry for the list of gate checks.
pub(super) const CHECK: GateCheck =
    GateCheck { alpha: 0.015, metrics: &[], permuted_variables: 0, prepare };

/// This holds a 1 for each trial that passed, and a 0 for each that failed.
struct SuiteSuccess<'a> {
    strata: Vec<Stratum<'a>>,
}

fn prepare<'a>(samples: &[ScenarioSample<'a>]) -> Box<dyn PreparedCheck + 'a> {
    Box::new(SuiteSuccess { strata: stratify(samples, |trial| trial.success.map(f64::from)) })
}

impl PreparedCheck for SuiteSuccess<'_> {
    fn measure_effects(&self, context: &CheckContext) -> Vec<Effect> {
        if self.strata.is_empty() {
            return Vec::new();
        }

        let change = 100.0 * mean_over(&self.strata, Stratum::difference);
        let interval = compute_margin_of_error(&self.strata, context.confidence).map(|error| {
            let points = 100.0 * error;
            [(change - points).max(-100.0), (change + points).min(100.0)]
        });
        let tables: Vec<_> = self.strata.iter().map(Stratum::contingency_table).collect();

        vec![Effect {
            measure: Measure::Success,
            scenario: None,
            change,
            interval,
            p_value: stratified_fisher_p_value(&tables),
            alpha: context.alpha,
            blocks_at: context.margins.block.success,
            bound: interval.map(|[lowest, _]| if lowest < 0.0 { -lowest } else { 0.0 }),
            margin: Some(context.margins.pass.success),
        }]
    }

    fn coverage(&self) -> Vec<Coverage> {
        vec![Coverage { measure: Measure::Success, scenarios: self.strata.len() }]
    }
}

/// Returns how far the true change in the rate may lie to one side of the measured change, or `None`
/// if there are too few trials to say.
fn compute_margin_of_error(strata: &[Stratum], confidence: f64) -> Option<f64> {
    if !supports_confidence_bound(strata) {
        return None;
    }

    let scenarios = strata.len() as f64;
    let quantile = normal_quantile(confidence);
    let variance = mean_over(strata, Stratum::variance_of_difference) / scenarios;

    // A suite that never failed has no variance, and without this term it would look certain.
    let weight_of_one_trial = mean_over(strata, Stratum::variance_factor) / 2.0 / scenarios;
    let correction = (quantile * weight_of_one_trial).powi(2);

    Some(quantile * (variance + correction).sqrt())
}
