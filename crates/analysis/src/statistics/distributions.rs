//! This module computes the quantiles that confidence bounds and intervals are built from.
//!
//! A measured mean differs from the true mean by chance, and its *standard error* is the typical
//! size of that difference. A quantile says how many standard errors to allow for a given level of
//! confidence. For example, the 0.95 quantile of the normal distribution is 1.645, so the true mean
//! is below the measured one plus 1.645 standard errors in 95% of experiments.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Beyond this, Student's t distribution equals the normal distribution to three decimals.
const MAX_DEGREES_OF_FREEDOM: f64 = 5000.0;

/// Returns the value that a standard normal variable stays below with the given probability.
pub(crate) fn normal_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability)
}

/// Returns the same quantile of Student's t distribution, which is wider than the normal one
/// because it allows for a standard error that was itself estimated from few values.
pub(crate) fn student_t_quantile(probability: f64, degrees_of_freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, degrees_of_freedom.min(MAX_DEGREES_OF_FREEDOM)) {
        Ok(distribution) => distribution.inverse_cdf(probability),
        Err(_) => f64::INFINITY,
    }
}

/// Returns the Wilson score interval of a rate, which misses the true rate with probability `alpha`.
/// Unlike the simple normal interval, it still has a width when the rate is 0 or 1.
pub(crate) fn wilson_interval(rate: f64, trials: f64, alpha: f64) -> [f64; 2] {
    let shrinkage = normal_quantile(1.0 - alpha / 2.0).powi(2) / trials;
    let centre = rate + shrinkage / 2.0;
    let half_width = (shrinkage * rate * (1.0 - rate) + shrinkage * shrinkage / 4.0).sqrt();

    [centre - half_width, centre + half_width].map(|end| (end / (1.0 + shrinkage)).clamp(0.0, 1.0))
}
