//! This module is the gate's entry point, which comparisons and calibration both call.

use super::checks::{observe, run_checks};
use super::decision::{GateResult, decide};
use super::margins::Margins;
use super::observation::{Observation, ScenarioSample};
use crate::pairing::PairedScenario;

/// A real comparison draws this many permutations, so its smallest p-value is 1 in 10,000.
pub(crate) const PERMUTATIONS: usize = 9_999;

/// This is the probability that a confidence bound is wrong, over all interim analyses together.
const CONFIDENCE_BOUND_ALPHA: f64 = 0.05;

/// A gate holds the parameters of one analysis of the trials.
pub(crate) struct Gate<'a> {
    pub(crate) margins: &'a Margins,
    /// Every alpha is multiplied by this. It is 1 unless the trials are analysed more than once.
    pub(crate) alpha_scale: f64,
    /// The permutation test draws this many permutations.
    pub(crate) permutations: usize,
}

impl Gate<'_> {
    /// Judges the scored trials of the scenarios that both sides ran.
    pub(crate) fn judge_trials(&self, scenarios: &[PairedScenario]) -> GateResult {
        let samples = scenarios.iter().map(|scenario| ScenarioSample {
            scenario: scenario.name,
            baseline: scenario.baseline.iter().copied().map(observe).collect(),
            candidate: scenario.candidate.iter().copied().map(observe).collect(),
        });
        self.judge_samples(samples.collect())
    }

    /// Judges trials that are already reduced to observations. No two samples may share a name.
    pub(crate) fn judge_samples(&self, mut samples: Vec<ScenarioSample>) -> GateResult {
        // Once sorted, the same trials meet the same permutations, whatever order they came in.
        samples.sort_by_key(|sample| sample.scenario);
        for sample in &mut samples {
            sample.baseline.sort_by(Observation::compare);
            sample.candidate.sort_by(Observation::compare);
        }

        let confidence = 1.0 - CONFIDENCE_BOUND_ALPHA * self.alpha_scale;
        let results =
            run_checks(&samples, self.margins, self.alpha_scale, confidence, self.permutations);
        decide(&samples, results, self.margins, confidence)
    }
}
