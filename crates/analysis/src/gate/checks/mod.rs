//! This module lists the gate checks, and runs them.
//!
//! Each check is one module in this folder, which says what the check measures, which margins apply
//! to it, and what its share of the false-alarm rate is. To add a check, write such a module and
//! name it in [`CHECKS`]. Lower the other checks' alphas, so that their sum stays 0.05.

mod definition;
mod scenario_consumption;
mod scenario_success;
mod suite_consumption;
mod suite_success;
mod suite_tool_mix;

use std::collections::BTreeSet;

pub(super) use definition::Coverage;
use definition::{CheckContext, GateCheck};
pub(crate) use suite_consumption::bound_change_in_dollars;

use super::effect::Effect;
use super::margins::Margins;
use super::observation::{LogMetric, Observation, ScenarioSample};
use super::permutation::{NullDistribution, run_permutation_test};
use crate::{Metric, TrialRow};

/// These are the gate checks, in the order in which their effects are reported.
const CHECKS: &[GateCheck] = &[
    suite_success::CHECK,
    suite_consumption::CHECK,
    suite_tool_mix::CHECK,
    scenario_success::CHECK,
    scenario_consumption::CHECK,
];

/// The checks put this many variables into the permutation test in all.
const PERMUTED_VARIABLES: usize = {
    let mut total = 0;
    let mut index = 0;
    while index < CHECKS.len() {
        total += CHECKS[index].permuted_variables;
        index += 1;
    }
    total
};

/// This is what all the gate checks found.
#[derive(Default)]
pub(super) struct CheckResults {
    pub(super) effects: Vec<Effect>,
    pub(super) coverage: Vec<Coverage>,
}

/// Reduces a trial to the values that the gate checks test.
pub(crate) fn observe(trial: &TrialRow) -> Observation {
    Observation::new(trial, log_metrics())
}

/// Returns the metrics that at least one gate check tests.
pub(crate) fn tested_metrics() -> BTreeSet<Metric> {
    log_metrics().map(|log_metric| log_metric.metric).collect()
}

fn log_metrics() -> impl Iterator<Item = LogMetric> {
    CHECKS.iter().flat_map(|check| check.metrics).copied()
}

/// Runs every gate check. The checks that need a permutation test share one.
pub(super) fn run_checks(
    samples: &[ScenarioSample],
    margins: &Margins,
    alpha_scale: f64,
    confidence: f64,
    permutations: usize,
) -> CheckResults {
    let prepared: Vec<_> = CHECKS.iter().map(|check| (check.prepare)(samples)).collect();
    let statistics: Vec<_> = prepared.iter().filter_map(|check| check.test_statistic()).collect();
    let mut null_distributions =
        run_permutation_test::<PERMUTED_VARIABLES>(&statistics, permutations).into_iter();

    let mut results = CheckResults::default();
    for (check, prepared) in CHECKS.iter().zip(&prepared) {
        let null_distribution = match check.permuted_variables {
            0 => NullDistribution::default(),
            _ => null_distributions.next().unwrap_or_default(),
        };
        let alpha = check.alpha * alpha_scale;
        let context = CheckContext { margins, alpha, confidence, null_distribution };

        results.effects.extend(prepared.measure_effects(&context));
        results.coverage.extend(prepared.coverage());
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alphas_add_up_to_the_promised_false_alarm_rate() {
        let total: f64 = CHECKS.iter().map(|check| check.alpha).sum();

        assert!((total - 0.05).abs() < 1e-12, "{total}");
    }

    #[test]
    fn each_check_permutes_as_many_variables_as_it_declares() {
        for check in CHECKS {
            let prepared = (check.prepare)(&[]);
            let permuted = prepared.test_statistic().map(|statistic| statistic.variables.len());

            assert_eq!(permuted, Some(check.permuted_variables).filter(|&count| count > 0));
        }
    }
}
