//! This module computes the quantiles that confidence bounds and intervals are built from.
//!
//! A measured mean differs from the true mean by chance, and its *standard error* is the typical
//! size of that difference. A quantile says how many standard errors to allow for a given level of
//! confidence. For example, the 0.95 quantile of the normal distribution is 1.645, so the true mean
//! is below the measured one plus 1.645 standard errors in 95% of experiments.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// Above this many degrees of freedom, Student's t distribution equals the normal distribution to
/// three decimals.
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
        // Without positive degrees of freedom, no bound can be given.
        Err(_) => f64::INFINITY,
    }
}

/// Returns the Wilson score interval of a rate, which misses the true rate with probability `alpha`.
/// Unlike the simple normal interval, it still has a width when the rate is 0 or 1.
pub(crate) fn wilson_interval(rate: f64, trials: f64, alpha: f64) -> [f64; 2] {
    let z_squared_per_trial = normal_quantile(1.0 - alpha / 2.0).powi(2) / trials;
    let centre = rate + z_squared_per_trial / 2.0;
    let variance =
        z_squared_per_trial * rate * (1.0 - rate) + z_squared_per_trial * z_squared_per_trial / 4.0;
    let half_width = variance.sqrt();

    let lower = (centre - half_width) / (1.0 + z_squared_per_trial);
    let upper = (centre + half_width) / (1.0 + z_squared_per_trial);
    [lower.clamp(0.0, 1.0), upper.clamp(0.0, 1.0)]
}
