//! This gate check asks whether the agent uses different kinds of tools over the whole suite.
//!
//! A trial's *tool mix* is the share of its calls in each family: read, search, edit, shell and
//! other. The change is the distance between the sides' mixes, which is the sum of the absolute
//! changes in those shares. The p-value comes from the permutation test. The confidence bound is the
//! measured distance plus the distance that noise alone can produce, which the permutations show.

use std::array;

use super::definition::{CheckContext, Coverage, GateCheck, PreparedCheck};
use crate::gate::effect::{Effect, Measure};
use crate::gate::margins::MAX_TOOL_MIX_POINTS;
use crate::gate::observation::{FAMILY_COUNT, ScenarioSample};
use crate::gate::permutation::{Formula, TestStatistic, WeightedStratum};
use crate::gate::stratum::{Stratum, mean_over, stratify, supports_confidence_bound};

/// This is the entry for the list of gate checks.
pub(super) const CHECK: GateCheck =
    GateCheck { alpha: 0.005, metrics: &[], permuted_variables: FAMILY_COUNT, prepare };

/// This holds each family's share of the tool calls.
struct SuiteToolMix<'a> {
    families: [Vec<Stratum<'a>>; FAMILY_COUNT],
}

fn prepare<'a>(samples: &[ScenarioSample<'a>]) -> Box<dyn PreparedCheck + 'a> {
    let families =
        array::from_fn(|family| stratify(samples, |trial| trial.tool_mix.map(|mix| mix[family])));
    Box::new(SuiteToolMix { families })
}

impl SuiteToolMix<'_> {
    /// Returns the strata of one family. A trial knows all its shares or none, so every family has
    /// the same scenarios and trials.
    fn strata_of_any_family(&self) -> &[Stratum<'_>] {
        &self.families[0]
    }
}

impl PreparedCheck for SuiteToolMix<'_> {
    fn test_statistic(&self) -> Option<TestStatistic<'_>> {
        Some(TestStatistic {
            variables: self.families.iter().map(|strata| weigh_equally(strata)).collect(),
            formula: Formula::WholeSuite(compute_distance),
        })
    }

    fn measure_effects(&self, context: &CheckContext) -> Vec<Effect> {
        let strata = self.strata_of_any_family();
        if strata.is_empty() {
            return Vec::new();
        }

        let changes = self.families.each_ref().map(|family| mean_over(family, Stratum::difference));
        let distance = compute_distance(&changes);
        let margin_of_error = if supports_confidence_bound(strata) {
            context.null_distribution.quantile(context.confidence)
        } else {
            None
        };

        vec![Effect {
            measure: Measure::Mix,
            scenario: None,
            change: 100.0 * distance,
            interval: None,
            p_value: context.null_distribution.p_value(distance),
            alpha: context.alpha,
            blocks_at: context.margins.block.mix,
            bound: margin_of_error
                .map(|error| (100.0 * (distance + error)).min(MAX_TOOL_MIX_POINTS)),
            margin: Some(context.margins.pass.mix),
        }]
    }

    fn coverage(&self) -> Vec<Coverage> {
        vec![Coverage { measure: Measure::Mix, scenarios: self.strata_of_any_family().len() }]
    }
}

/// Weighs the strata so that their differences add up to the mean difference.
fn weigh_equally<'a>(strata: &'a [Stratum]) -> Vec<WeightedStratum<'a>> {
    let weight = (strata.len() as f64).recip();
    strata.iter().map(|stratum| WeightedStratum { stratum, weight }).collect()
}

fn compute_distance(changes_in_share: &[f64]) -> f64 {
    changes_in_share.iter().map(|change| change.abs()).sum()
}
