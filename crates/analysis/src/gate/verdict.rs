//! From effects to a verdict, with its reasons.

use serde::Serialize;

use super::checks::Suite;
use super::effect::{Effect, Finding, Measure};
use super::sample::Sample;
use super::{Gate, MIN_TRIALS, SINGLE_SCENARIO_TRIALS};
use crate::Verdict;
use crate::statistics::median;

/// Beyond this, reasons and scenarios are counted and not named.
const MAX_NAMED: usize = 8;
/// An estimate of more trials than this is neither reliable nor affordable.
const MAX_ADVISED_TRIALS: f64 = 100.0;

/// All text is in lower-case clauses.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct GateResult {
    pub verdict: Verdict,
    /// Why the verdict is not a pass.
    pub reasons: Vec<String>,
    /// Changes in cost that are real, but too small to block.
    pub drift: Vec<String>,
    /// What the verdict says nothing about.
    pub unchecked: Vec<String>,
    /// What would settle an inconclusive verdict.
    pub advice: Option<String>,
    /// Of each bound and each end of an interval, from 0 to 1.
    pub confidence: f64,
    /// The suite's, then those of the scenarios that stand out.
    pub effects: Vec<Effect>,
}

impl Gate<'_> {
    pub(super) fn conclude(&self, samples: &[Sample]) -> GateResult {
        let suite = Suite::of(samples);
        let effects = self.effects(&suite);
        let drift: Vec<String> =
            effects.iter().filter(|effect| self.drifts(effect)).map(Effect::to_string).collect();

        let blocking = effects.iter().filter(|effect| effect.finding() == Finding::Regression);
        let mut regressions: Vec<String> = blocking.map(Effect::to_string).collect();
        if self.margins.block_on_drift {
            regressions.extend(drift.iter().map(|drift| format!("{drift}, and drift blocks")));
        }
        let (verdict, mut reasons, advice) = if !regressions.is_empty() {
            (Verdict::Regression, regressions, None)
        } else if let Some((doubts, advice)) = doubts(samples, &effects) {
            (Verdict::Inconclusive, doubts, Some(advice))
        } else {
            (Verdict::Pass, Vec::new(), None)
        };
        if let Some(more @ 2..) = reasons.len().checked_sub(MAX_NAMED) {
            reasons.truncate(MAX_NAMED);
            reasons.push(format!("{more} more checks say the same"));
        }
        let unchecked = unchecked(samples, &suite);
        let confidence = self.confidence();
        GateResult { verdict, reasons, drift, unchecked, advice, confidence, effects }
    }

    fn drifts(&self, effect: &Effect) -> bool {
        matches!((effect.measure, &effect.scenario), (Measure::Cost(_), None))
            && effect.is_significant()
            && effect.reaches(self.margins.drift)
            && !effect.reaches(effect.blocks_at)
    }
}

/// What withholds a pass, and what to do about it.
fn doubts(samples: &[Sample], effects: &[Effect]) -> Option<(Vec<String>, String)> {
    if effects.is_empty() {
        let doubt = "nothing that the gate checks is known on both sides".to_owned();
        return Some((
            vec![doubt],
            "give both sides graded or metered trials of the same scenarios".to_owned(),
        ));
    }
    if let Some(place) = where_fewer_than(MIN_TRIALS, samples) {
        let doubt = format!("a pass takes {MIN_TRIALS} trials a side, and there are fewer {place}");
        let mut advice = format!("run more trials, {SINGLE_SCENARIO_TRIALS} a side or more");
        if samples.iter().any(|sample| sample.trials() == 1) {
            advice += ", or let the fixed thresholds decide with --rule tiers";
        }
        return Some((vec![doubt], advice));
    }
    let open: Vec<&Effect> =
        effects.iter().filter(|effect| effect.finding() != Finding::Clear).collect();
    let growth = open.iter().map(|effect| growth_to_settle(effect)).reduce(f64::max)?;
    let trials = median(samples.iter().map(|sample| sample.trials() as f64))?;
    let advice = match (trials * growth).ceil().max(trials.floor() + 1.0) {
        needed if needed <= MAX_ADVISED_TRIALS => {
            format!("about {needed} trials a side, or more scenarios, should settle it")
        }
        _ => "more trials alone are unlikely to settle it; add scenarios, or widen `gate.margins.pass`".to_owned(),
    };
    Some((open.into_iter().map(doubt).collect(), advice))
}

fn doubt(effect: &Effect) -> String {
    let (name, unit) = (effect.measure.name(), effect.measure.unit());
    match (effect.finding(), effect.bound.zip(effect.margin)) {
        (Finding::Unsettled, Some((bound, margin))) => {
            let verb = match effect.measure {
                Measure::Success => "fallen",
                Measure::Cost(_) => "changed",
                Measure::Mix => "shifted",
            };
            format!(
                "{name} may have {verb} by up to {bound:.1}{unit}, and a pass needs {margin}{unit} or less"
            )
        }
        (Finding::Unsettled, None) => format!("{name} is known in too few trials to be bounded"),
        _ => format!("{effect}, which would block but may be chance"),
    }
}

/// By what factor the trials must grow, given that noise shrinks with their square root.
fn growth_to_settle(effect: &Effect) -> f64 {
    match (effect.finding(), effect.bound.zip(effect.margin)) {
        (Finding::Unsettled, Some((bound, margin))) => {
            // A change that may well be noise is expected to shrink along with it.
            let lasting = if effect.is_significant() { effect.harm().max(0.0) } else { 0.0 };
            ((bound - lasting) / (margin - lasting).max(0.0)).powi(2)
        }
        // Doubling takes a p-value of about 0.05 to about 0.005.
        _ => 2.0,
    }
}

fn unchecked(samples: &[Sample], suite: &Suite) -> Vec<String> {
    let all = samples.len();
    let gaps = suite.coverage().filter(|(_, known)| *known < all).map(|(measure, known)| {
        let place = if known == 0 {
            String::new()
        } else {
            format!(" in {} of {all} scenarios", all - known)
        };
        format!("{} is unknown on a side{place}, and went unchecked", measure.name())
    });
    let thin = where_fewer_than(SINGLE_SCENARIO_TRIALS, samples).map(|place| {
        format!("single scenarios went unchecked: that takes {SINGLE_SCENARIO_TRIALS} trials a side, and there are fewer {place}")
    });
    gaps.chain(thin).collect()
}

/// Names the scenarios that have fewer trials than this on a side.
fn where_fewer_than(trials: usize, samples: &[Sample]) -> Option<String> {
    let thin = samples.iter().filter(|sample| sample.trials() < trials);
    let names: Vec<&str> = thin.map(|sample| sample.scenario).collect();
    match names.len() {
        0 => None,
        count if count == samples.len() && count > 1 => Some("in every scenario".to_owned()),
        1..=MAX_NAMED => Some(format!("in {}", names.join(", "))),
        count => Some(format!("in {count} of {} scenarios", samples.len())),
    }
}
