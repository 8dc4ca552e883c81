//! This module holds what probes found, and decides whether a candidate has lost something.
//!
//! A finding carries everything that is needed to judge it. So a stored baseline can be compared
//! without the probe's file or its trials.

mod check;
mod comparison;
mod finding;
mod loss;

pub use check::{Direction, ProbeCheck, Score, Tolerance};
pub use comparison::{ProbeComparison, ProbeStatus, compare_probes};
pub use finding::{ProbeAnswer, ProbeFinding, ProbeReading};
pub(crate) use loss::measure_loss;

/// In `gate.accept` and in `bisect --when`, a probe's name follows this prefix.
pub const PROBE_PREFIX: &str = "probe.";
