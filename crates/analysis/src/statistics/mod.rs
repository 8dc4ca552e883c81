//! This module holds the textbook statistics that the gate, the leaderboard and calibration share.
//!
//! Results are printed to the last digit and must be reproducible, so the order of the
//! floating-point operations here is part of the behaviour.

mod descriptive;
mod distributions;
mod exact_tests;
mod random;

pub(crate) use descriptive::{
    Proportion, mean, median, percent_change, sorted_mean, sum_of_squares, variance,
};
pub(crate) use distributions::{normal_quantile, student_t_quantile, wilson_interval};
pub(crate) use exact_tests::{
    ContingencyTable, hypergeometric_probability, largest_fall_p_value, stratified_fisher_p_value,
};
pub(crate) use random::SplitMix64;

/// Comparisons allow for this much rounding error, so that rounding neither breaks a tie nor moves
/// a value off a threshold that it is exactly on.
pub(crate) const ROUNDING_TOLERANCE: f64 = 1e-9;
