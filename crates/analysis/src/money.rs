//! This module holds what every headline says about money: the dollars that a trial costs, and the
//! cache hits, which can change those dollars severalfold while the tokens stay the same.

use canarygrid_wire::UsageSource;
use serde::{Deserialize, Serialize};

use crate::statistics::percent_change;
use crate::{ArmSummary, Metric};

/// This is the change in money from a baseline to a candidate. `None` is unknown on a side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MoneyChange {
    /// This is the mean cost of a trial, in US dollars.
    pub usd_per_trial: Option<MeanChange>,
    /// This is the mean share of a trial's input that was read from the cache, from 0 to 1.
    pub cache_hit_rate: Option<MeanChange>,
    /// This is true if a side's tokens, and so these numbers, are estimates.
    pub is_estimate: bool,
    /// The dollars are unknown in this many of the compared scenarios, which the means leave out.
    pub unpriced_scenarios: usize,
}

/// This holds a mean on each side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeanChange {
    /// This is the baseline's mean.
    pub baseline: f64,
    /// This is the candidate's mean.
    pub candidate: f64,
    /// This is the change in percent of the baseline. It is `None` for a rise from zero.
    pub percent: Option<f64>,
}

impl MeanChange {
    /// Compares a metric's means over all trials of two arms, if both are known.
    pub fn between(baseline: &ArmSummary, candidate: &ArmSummary, metric: Metric) -> Option<Self> {
        let (baseline, candidate) = (*baseline.means.get(&metric)?, *candidate.means.get(&metric)?);
        Some(Self { baseline, candidate, percent: percent_change(baseline, candidate) })
    }
}

impl MoneyChange {
    /// Compares the means over all trials of two arms, which must have run the same scenarios.
    pub fn between(baseline: &ArmSummary, candidate: &ArmSummary) -> Self {
        Self::from_means([baseline, candidate], 0, |metric| {
            Some([*baseline.means.get(&metric)?, *candidate.means.get(&metric)?])
        })
    }

    /// `read_means` returns the baseline's mean of a metric, and then the candidate's.
    pub(crate) fn from_means(
        arms: [&ArmSummary; 2],
        unpriced_scenarios: usize,
        read_means: impl Fn(Metric) -> Option<[f64; 2]>,
    ) -> Self {
        let read_change = |metric| {
            let [baseline, candidate] = read_means(metric)?;
            Some(MeanChange { baseline, candidate, percent: percent_change(baseline, candidate) })
        };
        Self {
            usd_per_trial: read_change(Metric::CostUsd),
            cache_hit_rate: read_change(Metric::CacheHitRate),
            is_estimate: arms.iter().any(|arm| arm.tokens_source == UsageSource::Estimated),
            unpriced_scenarios,
        }
    }
}
