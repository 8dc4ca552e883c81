//! The gate judges live trials, which are noisy, with a known rate of false alarms.
//!
//! It runs several gate checks. Each one measures a change from the baseline to the candidate, and
//! asks up to three questions about it:
//!
//! - Could it be chance? The *p-value* is the probability of seeing a change this large when nothing
//!   has really changed. The change is *significant* if the p-value is at most the check's *alpha*.
//!   The alphas add up to 0.05, so at most 5% of unchanged candidates raise a false alarm.
//! - Is it large enough to matter? A significant change is a regression only if it reaches the
//!   check's blocking size.
//! - How bad could it really be? The *confidence bound* is the largest true change that the trials
//!   leave plausible. A pass needs every bound to be within the check's pass margin.
//!
//! *Consumption* means tool calls, input tokens and output tokens, and *cost* means dollars. A few
//! released names, such as [`Measure::Cost`], use "cost" for both.
//!
//! Start reading at `judge`, which runs the `checks` and hands their effects to `decision`.
//! `docs/gate.md` describes the method for users.

mod acceptable;
mod advice;
mod checks;
mod decision;
mod effect;
mod infrastructure;
mod interim;
mod judge;
mod margins;
mod observation;
mod permutation;
mod stratum;
#[cfg(test)]
mod tests;

pub(crate) use checks::{bound_change_in_dollars, observe, tested_metrics};
pub use decision::GateResult;
pub use effect::{Effect, Finding, Measure};
pub(crate) use infrastructure::find_infra_error_reasons;
pub use interim::InterimAnalysis;
pub(crate) use judge::{Gate, PERMUTATIONS};
pub use margins::{MarginError, Margins};
pub(crate) use observation::{Observation, ScenarioSample};

/// The gate never passes a candidate with fewer trials than this on a side.
const MIN_TRIALS_TO_PASS: usize = 3;

/// With fewer trials than this on a side, a scenario has so few permutations that it cannot be
/// significant on its own.
const MIN_TRIALS_FOR_ONE_SCENARIO: usize = 5;
