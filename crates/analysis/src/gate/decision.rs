//! This module turns the effects that the gate checks measured into a verdict, with its reasons.
//!
//! The verdict is a regression if any effect is one. It is a pass if there are enough trials and
//! every effect is clear. Anything else is inconclusive.

use serde::Serialize;

use super::checks::{CheckResults, Coverage};
use super::effect::{Effect, Finding, Measure};
use super::margins::Margins;
use super::observation::ScenarioSample;
use super::stratum::stratify;
use super::{MIN_TRIALS_FOR_ONE_SCENARIO, MIN_TRIALS_TO_PASS};
use crate::statistics::mean;
use crate::{Metric, Verdict};

/// At most this many doubts or scenarios are listed. Any more are only counted.
const MAX_LISTED: usize = 8;

/// This is the gate's verdict on one comparison. All its texts are clauses in lower case.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct GateResult {
    /// This is what the gate decided.
    pub verdict: Verdict,
    /// These say why the verdict is not a pass.
    pub reasons: Vec<String>,
    /// These describe changes in tool calls, tokens or dollars that are significant but do not block.
    pub drift: Vec<String>,
    /// These say what the verdict does not cover.
    pub unchecked: Vec<String>,
    /// This says what would settle an inconclusive verdict.
    pub advice: Option<String>,
    /// Each confidence bound, and each end of an interval, holds with this probability.
    pub confidence: f64,
    /// The suite's effects come first, and then those of the most notable scenarios.
    pub effects: Vec<Effect>,
}

/// Decides the verdict, and explains it. The caller adds the advice.
pub(super) fn decide(
    samples: &[ScenarioSample],
    results: CheckResults,
    margins: &Margins,
    confidence: f64,
    accepted: &[Effect],
) -> GateResult {
    let CheckResults { effects, coverage } = results;
    let mut counted = effects.clone();
    counted.retain(|effect| !accepted.contains(effect));

    let drifting = counted.iter().filter(|effect| is_drift(effect, margins));
    let drift: Vec<String> = drifting.map(Effect::to_string).collect();

    let regressions = counted.iter().filter(|effect| effect.finding() == Finding::Regression);
    let mut reasons: Vec<String> = regressions.map(Effect::to_string).collect();
    if margins.block_on_drift {
        reasons.extend(drift.iter().map(|change| format!("{change}, and drift blocks")));
    }

    let mut verdict = Verdict::Regression;
    if effects.is_empty() {
        reasons.push("nothing that the gate checks is known on both sides".to_owned());
        verdict = Verdict::Inconclusive;
    } else if reasons.is_empty() {
        reasons = shorten_reasons(list_doubts(samples, &counted));
        verdict = if reasons.is_empty() { Verdict::Pass } else { Verdict::Inconclusive };
    }

    let unchecked = list_unchecked(samples, &coverage);
    GateResult { verdict, reasons, drift, unchecked, advice: None, confidence, effects }
}

/// Returns whether the effect makes the verdict a regression.
pub(super) fn blocks(effect: &Effect, margins: &Margins) -> bool {
    effect.finding() == Finding::Regression || (margins.block_on_drift && is_drift(effect, margins))
}

/// Returns whether the effect is a real change in one of the suite's amounts that is too small to block.
fn is_drift(effect: &Effect, margins: &Margins) -> bool {
    matches!(effect.measure, Measure::Cost(_))
        && effect.scenario.is_none()
        && effect.is_significant()
        && effect.reaches(margins.drift)
        && !effect.reaches(effect.blocks_at)
}

fn shorten_reasons(mut reasons: Vec<String>) -> Vec<String> {
    // Counting a single reason would take as much room as listing it.
    let excess = reasons.len().saturating_sub(MAX_LISTED);
    if excess > 1 {
        reasons.truncate(MAX_LISTED);
        reasons.push(format!("{excess} more checks say the same"));
    }
    reasons
}

/// Returns what prevents a pass of a comparison that has no regression.
fn list_doubts(samples: &[ScenarioSample], effects: &[Effect]) -> Vec<String> {
    if let Some(place) = name_scenarios_with_fewer_trials(samples, MIN_TRIALS_TO_PASS) {
        return vec![format!(
            "a pass takes {MIN_TRIALS_TO_PASS} trials a side, and there are fewer {place}"
        )];
    }

    let unclear = effects.iter().filter(|effect| effect.finding() != Finding::Clear);
    let mut doubts: Vec<String> = unclear.map(explain_unclear_effect).collect();
    if doubts.is_empty() {
        doubts.extend(explain_higher_bill(samples, effects));
    }
    doubts
}

/// The test of dollars clips outliers and weighs all scenarios alike, but a bill does neither. So a
/// few costly trials or scenarios can raise the bill past the pass margin while the test is clear.
fn explain_higher_bill(samples: &[ScenarioSample], effects: &[Effect]) -> Option<String> {
    let is_suite_dollars = |effect: &&Effect| {
        effect.measure == Measure::Cost(Metric::CostUsd) && effect.scenario.is_none()
    };
    let margin = effects.iter().find(is_suite_dollars)?.margin?;

    let strata = stratify(samples, |trial| trial.logarithm(Metric::CostUsd).map(f64::exp));
    let baseline: f64 = strata.iter().map(|stratum| mean(stratum.baseline())).sum();
    let candidate: f64 = strata.iter().map(|stratum| mean(stratum.candidate())).sum();
    let rise = (candidate / baseline - 1.0) * 100.0;
    if rise <= margin {
        return None;
    }
    Some(format!(
        "a few costly trials or scenarios raised the bill by {rise:.1}%, and a pass needs {margin}% or less"
    ))
}

pub(super) fn explain_unclear_effect(effect: &Effect) -> String {
    if effect.finding() != Finding::Unsettled {
        return format!("{effect}, which would block but may be chance");
    }

    let name = effect.measure.name();
    let Some((bound, margin)) = effect.bound.zip(effect.margin) else {
        return format!("{name} is known in too few trials to be bounded");
    };

    let unit = effect.measure.unit();
    let verb = match effect.measure {
        Measure::Success => "fallen",
        Measure::Cost(_) if effect.is_two_sided() => "changed",
        Measure::Cost(_) => "risen",
        Measure::Mix => "shifted",
    };
    format!(
        "{name} may have {verb} by up to {bound:.1}{unit}, and a pass needs {margin}{unit} or less"
    )
}

fn list_unchecked(samples: &[ScenarioSample], coverage: &[Coverage]) -> Vec<String> {
    let total = samples.len();
    let mut unchecked = Vec::new();

    for covered in coverage.iter().filter(|covered| covered.scenarios < total) {
        let name = covered.measure.name();
        let place = match covered.scenarios {
            0 => String::new(),
            known => format!(" in {} of {total} scenarios", total - known),
        };
        unchecked.push(format!("{name} is unknown on a side{place}, and went unchecked"));
    }

    if let Some(place) = name_scenarios_with_fewer_trials(samples, MIN_TRIALS_FOR_ONE_SCENARIO) {
        unchecked.push(format!(
            "single scenarios went unchecked: that takes {MIN_TRIALS_FOR_ONE_SCENARIO} trials a \
             side, and there are fewer {place}"
        ));
    }
    unchecked
}

/// Returns a phrase such as "in a, b" for the scenarios that have fewer than `trials` on a side.
fn name_scenarios_with_fewer_trials(samples: &[ScenarioSample], trials: usize) -> Option<String> {
    let too_small = samples.iter().filter(|sample| sample.smaller_side_size() < trials);
    let names: Vec<&str> = too_small.map(|sample| sample.scenario).collect();

    match names.len() {
        0 => None,
        count if count == samples.len() && count > 1 => Some("in every scenario".to_owned()),
        1..=MAX_LISTED => Some(format!("in {}", names.join(", "))),
        count => Some(format!("in {count} of {} scenarios", samples.len())),
    }
}
