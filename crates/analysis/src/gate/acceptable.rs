//! This module lets a team accept what the gate found in live trials.
//!
//! A regression stops a run early, when other changes cannot be ruled out yet. A pass then needs those
//! doubts to be accepted too, so they are listed with it.

use std::collections::BTreeMap;

use canarygrid_wire::Route;

use super::decision::{GateResult, blocks, explain_unclear_effect};
use super::effect::{Effect, Finding, Measure};
use super::judge::Gate;
use crate::blocking_change::{BlockingChange, ChangeKind, ChangeReview, ChangeSize};
use crate::pairing::PairedScenario;
use crate::statistics::{percent_change, sorted_mean};
use crate::{Metric, TrialRow, Verdict};

/// Live trials vary, so another run of the same arms may measure a change that is this much larger.
const REPEAT_ALLOWANCE_SHARE: f64 = 0.25;
const WHOLE_SUITE: &str = "the suite";
/// The test of dollars clips outliers and a bill does not, so the bill's rise has a limit of its own.
const WHOLE_BILL: &str = "the bill";

impl Gate<'_> {
    /// Judges the trials on `route`, adds to `review` what stands in the way of a pass, and leaves out
    /// of the verdict what is accepted.
    pub(crate) fn judge_upgrade(
        &self,
        scenarios: &[PairedScenario],
        route: Option<Route>,
        review: &mut ChangeReview,
    ) -> GateResult {
        let result = self.judge_trials(scenarios, &[]);
        let describer = EffectDescriber { route, bill_rise: measure_bill_rise(scenarios) };
        let mut accepted = Vec::new();
        for effect in &result.effects {
            let worst_harm = effect.bound.unwrap_or(effect.harm());
            let change = if blocks(effect, self.margins) {
                describer.describe_change(effect, effect.harm())
            } else if effect.finding() == Finding::Clear {
                continue;
            } else {
                // An accepted change also settles the doubt about any change that is no larger.
                let at_worst = describer.describe_change(effect, worst_harm);
                if review.accepts(&at_worst) {
                    at_worst
                } else {
                    describer.describe_doubt(effect, worst_harm)
                }
            };

            if review.accepts(&change) {
                accepted.push(effect.clone());
            } else if result.verdict != Verdict::Regression {
                continue;
            }
            review.add(change);
        }
        if accepted.is_empty() { result } else { self.judge_trials(scenarios, &accepted) }
    }
}

/// This holds what all the effects of one comparison share.
struct EffectDescriber {
    route: Option<Route>,
    bill_rise: f64,
}

impl EffectDescriber {
    fn describe_change(&self, effect: &Effect, harm: f64) -> BlockingChange {
        let kind = if effect.measure == Measure::Success {
            ChangeKind::Failure
        } else {
            ChangeKind::Metric
        };
        BlockingChange {
            value: self.route.map(|route| route.name().to_owned()),
            sizes: self.measure(effect, harm.copysign(effect.change)),
            ..BlockingChange::new(kind, name_change(effect), effect.to_string())
        }
    }

    fn describe_doubt(&self, effect: &Effect, worst_harm: f64) -> BlockingChange {
        let place = self.route.map(|route| format!(" on {route}")).unwrap_or_default();
        BlockingChange {
            value: Some(format!("not ruled out{place}")),
            sizes: self.measure(effect, worst_harm.abs()),
            ..BlockingChange::new(
                ChangeKind::Doubt,
                name_change(effect),
                explain_unclear_effect(effect),
            )
        }
    }

    fn measure(&self, effect: &Effect, size: f64) -> BTreeMap<String, ChangeSize> {
        let mut sizes = vec![(effect.scenario.as_deref().unwrap_or(WHOLE_SUITE), size)];
        if effect.measure == Measure::Cost(Metric::CostUsd) && effect.scenario.is_none() {
            sizes.push((WHOLE_BILL, self.bill_rise));
        }
        let add_allowance = |size: f64| ChangeSize::new(size, size.abs() * REPEAT_ALLOWANCE_SHARE);
        sizes.into_iter().map(|(place, size)| (place.to_owned(), add_allowance(size))).collect()
    }
}

fn name_change(effect: &Effect) -> String {
    format!("metric.{}", effect.measure.name())
}

/// Returns the rise in the cost of one trial of every scenario, in percent. It is 0 if there is none.
fn measure_bill_rise(scenarios: &[PairedScenario]) -> f64 {
    let mean_cost = |trials: &[&TrialRow]| {
        sorted_mean(trials.iter().filter_map(|trial| trial.measures.get(Metric::CostUsd)))
    };
    let means = scenarios
        .iter()
        .filter_map(|pair| mean_cost(&pair.baseline).zip(mean_cost(&pair.candidate)));
    let (before, after) =
        means.fold((0.0, 0.0), |(before, after), (old, new)| (before + old, after + new));
    percent_change(before, after).unwrap_or_default().max(0.0)
}
