//! The verdict on live trials, with a known false-alarm rate. `docs/gate.md` has the method.

mod checks;
mod column;
mod effect;
mod infrastructure;
mod looks;
mod margins;
mod sample;
mod shuffle;
#[cfg(test)]
mod tests;
mod verdict;

pub use effect::{Effect, Finding, Measure};
pub(crate) use infrastructure::infrastructure_doubts;
pub use looks::Look;
pub use margins::{MarginError, Margins};
pub(crate) use sample::{COSTS, Observation, Sample};
pub use verdict::GateResult;

use crate::compare::Paired;

pub(crate) const SHUFFLES: usize = 9_999;

/// With fewer trials a side there is no pass.
const MIN_TRIALS: usize = 3;
/// With fewer trials a side, a scenario has too few shuffles to be significant on its own.
const SINGLE_SCENARIO_TRIALS: usize = 5;
/// The chance that a bound is wrong, over all looks.
const BOUND_ALPHA: f64 = 0.05;

/// Judges the scenarios' scored trials. `alpha_scale` is a [`Look`]'s, or 1 for the only look.
pub(crate) fn gate(paired: &[Paired], margins: &Margins, alpha_scale: f64) -> GateResult {
    let samples = paired.iter().map(|Paired { scenario, sides }| Sample {
        scenario,
        sides: sides.each_ref().map(|side| side.iter().copied().map(Observation::of).collect()),
    });
    Gate { margins, alpha_scale, shuffles: SHUFFLES }.judge(samples.collect())
}

pub(crate) struct Gate<'a> {
    pub(crate) margins: &'a Margins,
    pub(crate) alpha_scale: f64,
    pub(crate) shuffles: usize,
}

impl Gate<'_> {
    /// No two samples may share a name.
    pub(crate) fn judge(&self, mut samples: Vec<Sample>) -> GateResult {
        // Sorted, the same trials meet the same shuffles whatever order they came in.
        samples.sort_by_key(|sample| sample.scenario);
        for side in samples.iter_mut().flat_map(|sample| &mut sample.sides) {
            side.sort_by(Observation::order);
        }
        self.conclude(&samples)
    }

    fn confidence(&self) -> f64 {
        1.0 - BOUND_ALPHA * self.alpha_scale
    }
}
