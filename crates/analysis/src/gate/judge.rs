//! This module is the gate's entry point, which comparisons and calibration both call.

use super::advice::advise;
use super::checks::{observe, run_checks};
use super::decision::{GateResult, decide};
use super::effect::Effect;
use super::margins::Margins;
use super::observation::{Observation, ScenarioSample};
use crate::Verdict;
use crate::pairing::PairedScenario;
use crate::statistics::ROUNDING_TOLERANCE;

/// A real comparison draws this many permutations, so its smallest p-value is 1 in 10,000.
pub(crate) const PERMUTATIONS: usize = 9_999;

/// No more permutations than this are drawn, however small an alpha is.
const MAX_PERMUTATIONS: usize = 999_999;

/// This is the probability that a confidence bound is wrong, over all interim analyses together.
const CONFIDENCE_BOUND_ALPHA: f64 = 0.05;

/// A gate holds the parameters of one analysis of the trials.
#[derive(Clone, Copy)]
pub(crate) struct Gate<'a> {
    pub(crate) margins: &'a Margins,
    /// Every alpha is multiplied by this. It is 1 unless the trials are analysed more than once.
    pub(crate) alpha_scale: f64,
    /// Every alpha is divided among this many comparisons, because an alarm in any one of them
    /// blocks. The confidence bounds stay as they are, because a pass needs all of them to pass.
    pub(crate) comparisons: usize,
    /// The permutation test draws this many permutations.
    pub(crate) permutations: usize,
}

impl Gate<'_> {
    /// Judges the scored trials of the scenarios that both sides ran. The `accepted` effects do not
    /// count. If there are none, an inconclusive result comes with advice.
    pub(super) fn judge_trials(
        &self,
        scenarios: &[PairedScenario],
        accepted: &[Effect],
    ) -> GateResult {
        let samples = scenarios.iter().map(|scenario| ScenarioSample {
            scenario: scenario.name,
            baseline: scenario.baseline.iter().copied().map(observe).collect(),
            candidate: scenario.candidate.iter().copied().map(observe).collect(),
        });
        let samples = sort_samples(samples.collect());

        let mut result = self.judge_sorted_samples(&samples, accepted);
        if result.verdict == Verdict::Inconclusive && accepted.is_empty() {
            result.advice = Some(advise(&samples, &result, |extended, alpha_scale| {
                Self { alpha_scale, ..*self }.judge_samples(extended)
            }));
        }
        result
    }

    /// Judges trials that are already reduced to observations. No two samples may share a name.
    pub(crate) fn judge_samples(&self, samples: Vec<ScenarioSample>) -> Verdict {
        self.judge_sorted_samples(&sort_samples(samples), &[]).verdict
    }

    fn judge_sorted_samples(&self, samples: &[ScenarioSample], accepted: &[Effect]) -> GateResult {
        let confidence = 1.0 - CONFIDENCE_BOUND_ALPHA * self.alpha_scale;
        let alpha_scale = self.alpha_scale / self.comparisons as f64;

        let mut permutations = self.permutations;
        loop {
            let results = run_checks(samples, self.margins, alpha_scale, confidence, permutations);
            let needs_more = |effect| needs_more_permutations(effect, permutations);
            if permutations >= MAX_PERMUTATIONS || !results.effects.iter().any(needs_more) {
                return decide(samples, results, self.margins, confidence, accepted);
            }
            permutations = 10 * permutations + 9;
        }
    }
}

/// Once sorted, the same trials meet the same permutations, whatever order they came in.
fn sort_samples(mut samples: Vec<ScenarioSample>) -> Vec<ScenarioSample> {
    samples.sort_by_key(|sample| sample.scenario);
    for sample in &mut samples {
        sample.baseline.sort_by(Observation::compare);
        sample.candidate.sort_by(Observation::compare);
    }
    samples
}

/// Returns whether an effect has the smallest p-value that the permutations can give, and is still
/// not significant. That happens when many comparisons share an alpha.
fn needs_more_permutations(effect: &Effect, permutations: usize) -> bool {
    let smallest_p_value = 1.0 / (permutations + 1) as f64;
    (effect.p_value - smallest_p_value).abs() < ROUNDING_TOLERANCE && !effect.is_significant()
}
