//! This module turns the effects that the gate checks measured into a verdict, with its reasons.
//!
//! The verdict is a regression if any effect is one. It is a pass if there are enough trials and
//! every effect is clear. Anything else is inconclusive, and comes with advice on how to settle it.

use serde::Serialize;

use super::checks::{CheckResults, Coverage};
use super::effect::{Effect, Finding, Measure};
use super::margins::Margins;
use super::observation::ScenarioSample;
use super::{MIN_TRIALS_FOR_ONE_SCENARIO, MIN_TRIALS_TO_PASS};
use crate::Verdict;
use crate::statistics::median;

/// Beyond this many, reasons and scenarios are counted instead of listed.
const MAX_LISTED: usize = 8;

/// An estimate of more trials than this is neither reliable nor affordable, so it is not given.
const MAX_ADVISED_TRIALS: f64 = 100.0;

/// Twice the trials take a p-value of about 0.05 to about 0.005.
const TRIAL_FACTOR_FOR_SIGNIFICANCE: f64 = 2.0;

/// This is the gate's verdict on one comparison. All its texts are clauses in lower case.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct GateResult {
    /// This is what the gate decided.
    pub verdict: Verdict,
    /// These say why the verdict is not a pass.
    pub reasons: Vec<String>,
    /// These describe changes in tool calls or tokens that are significant, but too small to block.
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

/// This says why a comparison without a regression cannot pass, and what to do about it.
struct Inconclusive {
    reasons: Vec<String>,
    advice: String,
}

/// Decides the verdict, and explains it.
pub(super) fn decide(
    samples: &[ScenarioSample],
    results: CheckResults,
    margins: &Margins,
    confidence: f64,
) -> GateResult {
    let CheckResults { effects, coverage } = results;
    let drifting = effects.iter().filter(|effect| is_drift(effect, margins));
    let drift: Vec<String> = drifting.map(Effect::to_string).collect();

    let regressions = effects.iter().filter(|effect| effect.finding() == Finding::Regression);
    let mut reasons: Vec<String> = regressions.map(Effect::to_string).collect();
    if margins.block_on_drift {
        reasons.extend(drift.iter().map(|change| format!("{change}, and drift blocks")));
    }

    let mut advice = None;
    let verdict = if !reasons.is_empty() {
        Verdict::Regression
    } else if let Some(inconclusive) = find_why_inconclusive(samples, &effects) {
        reasons = inconclusive.reasons;
        advice = Some(inconclusive.advice);
        Verdict::Inconclusive
    } else {
        Verdict::Pass
    };

    let reasons = shorten_reasons(reasons);
    let unchecked = list_unchecked(samples, &coverage);
    GateResult { verdict, reasons, drift, unchecked, advice, confidence, effects }
}

/// Returns whether the effect is a real change in the suite's consumption that is too small to block.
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

/// Returns what prevents a pass, or `None` if nothing does.
fn find_why_inconclusive(samples: &[ScenarioSample], effects: &[Effect]) -> Option<Inconclusive> {
    if effects.is_empty() {
        return Some(Inconclusive {
            reasons: vec!["nothing that the gate checks is known on both sides".to_owned()],
            advice: "give both sides graded or metered trials of the same scenarios".to_owned(),
        });
    }

    if let Some(place) = name_scenarios_with_fewer_trials(samples, MIN_TRIALS_TO_PASS) {
        let reason =
            format!("a pass takes {MIN_TRIALS_TO_PASS} trials a side, and there are fewer {place}");
        let mut advice = format!("run more trials, {MIN_TRIALS_FOR_ONE_SCENARIO} a side or more");
        if samples.iter().any(|sample| sample.smaller_side_size() == 1) {
            advice += ", or let the fixed thresholds decide with --rule tiers";
        }
        return Some(Inconclusive { reasons: vec![reason], advice });
    }

    let unclear: Vec<&Effect> =
        effects.iter().filter(|effect| effect.finding() != Finding::Clear).collect();
    let trial_factor = unclear.iter().copied().map(estimate_trial_factor).reduce(f64::max)?;
    let trials = median(samples.iter().map(|sample| sample.smaller_side_size() as f64))?;
    Some(Inconclusive {
        reasons: unclear.into_iter().map(explain_unclear_effect).collect(),
        advice: advise_on_trials(trials, trial_factor),
    })
}

fn explain_unclear_effect(effect: &Effect) -> String {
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
        Measure::Cost(_) => "changed",
        Measure::Mix => "shifted",
    };
    format!(
        "{name} may have {verb} by up to {bound:.1}{unit}, and a pass needs {margin}{unit} or less"
    )
}

/// Estimates by what factor the number of trials must grow to settle an effect.
fn estimate_trial_factor(effect: &Effect) -> f64 {
    match (effect.finding(), effect.bound, effect.margin) {
        (Finding::Unsettled, Some(bound), Some(margin)) => {
            // A change that may well be noise is expected to shrink along with the noise.
            let real_change = if effect.is_significant() { effect.harm().max(0.0) } else { 0.0 };
            let noise = bound - real_change;
            let allowed_noise = (margin - real_change).max(0.0);

            // Noise shrinks with the square root of the number of trials.
            (noise / allowed_noise).powi(2)
        }
        _ => TRIAL_FACTOR_FOR_SIGNIFICANCE,
    }
}

fn advise_on_trials(current_trials: f64, trial_factor: f64) -> String {
    let needed = (current_trials * trial_factor).ceil().max(current_trials.floor() + 1.0);
    if needed <= MAX_ADVISED_TRIALS {
        format!("about {needed} trials a side, or more scenarios, should settle it")
    } else {
        "more trials alone are unlikely to settle it; add scenarios, or widen `gate.margins.pass`"
            .to_owned()
    }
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
