//! What the gate can and cannot see on a team's own trials, found by resampling them.

mod acceptance;
mod pool;
mod sensitivity;
mod simulation;

use std::num::NonZeroUsize;

pub use acceptance::{Acceptance, Promise, Rate, Requirement, TierAlarms, acceptance};
pub use sensitivity::{Calibration, Need, Question, Sensitivity, calibrate};
pub use simulation::{Injection, Shape};

use crate::statistics::Tally;

/// The version of the JSON that a [`Calibration`] or an [`Acceptance`] is written as.
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum CalibrationError {
    #[error(
        "no arm has two scored live trials of one scenario, so there is no noise to measure; run with --mode live and --trials 5"
    )]
    NoRepeats,
    #[error("the trials have no success, tool calls or tokens to calibrate on")]
    NothingMeasured,
}

/// How many imaginary comparisons are drawn, and from which seed.
#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    /// With nothing changed. Each change gets two fifths as many, as its rate needs less precision.
    pub comparisons: NonZeroUsize,
    pub seed: u64,
}

impl Sampling {
    fn unchanged(self) -> usize {
        self.comparisons.get()
    }

    fn changed(self) -> usize {
        self.unchanged().saturating_mul(2).div_ceil(5)
    }
}

fn percent_of(outcomes: impl Iterator<Item = bool>) -> f64 {
    let Tally { hits, trials } = Tally::of(outcomes);
    100.0 * hits as f64 / trials as f64
}
