//! This module finds out what the gate can and cannot detect on a team's own trials.
//!
//! It simulates comparisons. Both sides are drawn from the same trials, so they differ only by
//! chance, and a known change is then applied to the candidate. `sensitivity` uses such comparisons
//! to say how many trials a change takes, and `acceptance` to verify the documented error rates.
//! `suite` chooses the scenarios that give the most for a budget.

mod acceptance;
mod pool;
mod resampling;
mod sensitivity;
mod simulation;
mod suite;

pub use acceptance::{
    Acceptance, AcceptanceCriterion, ManyArmsCriterion, RequiredRate, TierAlarms,
    measure_acceptance,
};
pub use pool::CalibrationError;
pub use resampling::{ComparisonSize, Resampling, SimulatedChange};
pub use sensitivity::{
    Calibration, CalibrationOptions, LeastRises, Sensitivity, TrialsNeeded, calibrate,
};
pub use simulation::RateKind;
pub use suite::{SuiteError, SuiteOptions, SuiteProposal, propose_suite};

/// This is the version of the JSON that a [`Calibration`] or an [`Acceptance`] is written as.
const JSON_FORMAT: u32 = 1;
