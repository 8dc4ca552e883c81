//! This module compares the means of two sides and assigns the tiers, by scenario and for the suite.

use std::collections::BTreeMap;

use canarygrid_wire::Mode;
use serde::Serialize;

use super::thresholds::{Thresholds, Tier};
use super::tool_shift::{ToolShift, measure_tool_shift};
use crate::dollar_basis::DollarBasis;
use crate::pairing::PairedScenario;
use crate::statistics::{percent_change, sorted_mean};
use crate::{Metric, TrialRow};

/// This is the change in the mean of one metric, or in the success rate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct MetricChange {
    /// This is the baseline's mean.
    pub baseline: f64,
    /// This is the candidate's mean.
    pub candidate: f64,
    /// This is the change in percent of the baseline. It is `None` for a rise from zero.
    pub percent: Option<f64>,
    /// This rates the change.
    pub tier: Tier,
}

/// This holds the changes in one scenario, each with its tier.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ScenarioTiers {
    /// This is the name of the scenario.
    pub scenario: String,
    /// This is the worst tier among the measures that count.
    pub tier: Tier,
    /// This compares the success rates, which run from 0 to 1.
    pub success: Option<MetricChange>,
    /// This compares each metric that has tiers and is known on both sides.
    pub metrics: BTreeMap<Metric, MetricChange>,
    /// This compares which tools the sides used.
    pub tool_distribution: Option<ToolShift>,
}

impl ScenarioTiers {
    /// Returns whether success fell far enough to be red.
    pub fn has_red_success(&self) -> bool {
        self.success.is_some_and(|change| change.tier == Tier::Red)
    }

    pub(crate) fn has_red_tool_shift(&self) -> bool {
        self.tool_distribution.as_ref().is_some_and(|shift| shift.tier == Tier::Red)
    }
}

/// This holds the mean of one quantity on each side.
#[derive(Clone, Copy)]
struct SideMeans {
    baseline: f64,
    candidate: f64,
}

/// Compares the sides' scored trials of one scenario.
pub(crate) fn compare_scenario(
    pair: &PairedScenario,
    thresholds: &Thresholds,
    mode: Mode,
    dollars: DollarBasis,
) -> ScenarioTiers {
    let success = compare_success(pair);
    let metrics = compare_metrics(thresholds, mode, dollars, |metric| {
        SideMeans::over_trials(pair, |trial| trial.measures.get(metric))
    });
    let tool_distribution = measure_tool_shift(pair, thresholds.tool_distribution);

    let mut tier = success.map_or(Tier::Green, |change| change.tier);
    for (metric, change) in &metrics {
        let is_unjudged_money = metric.is_money() && dollars != DollarBasis::Cached;
        if metric.affects_verdict_in(mode) && !is_unjudged_money {
            tier = tier.max(change.tier);
        }
    }
    if let Some(shift) = &tool_distribution {
        tier = tier.max(shift.tier);
    }

    ScenarioTiers { scenario: pair.name.to_owned(), tier, success, metrics, tool_distribution }
}

/// Compares each metric's means over the scenarios, so that every scenario has the same weight.
pub(crate) fn compare_suite(
    scenarios: &[ScenarioTiers],
    thresholds: &Thresholds,
    mode: Mode,
    dollars: DollarBasis,
) -> BTreeMap<Metric, MetricChange> {
    compare_metrics(thresholds, mode, dollars, |metric| {
        SideMeans::over_scenarios(scenarios, metric)
    })
}

fn compare_success(pair: &PairedScenario) -> Option<MetricChange> {
    let rates = SideMeans::over_trials(pair, |trial| trial.status.success().map(f64::from))?;
    let tier = if rates.candidate < rates.baseline { Tier::Red } else { Tier::Green };
    Some(rates.into_change(tier))
}

fn compare_metrics(
    thresholds: &Thresholds,
    mode: Mode,
    dollars: DollarBasis,
    compute_means: impl Fn(Metric) -> Option<SideMeans>,
) -> BTreeMap<Metric, MetricChange> {
    let mut changes = BTreeMap::new();
    for metric in Metric::ALL {
        if let Some(means) = compute_means(metric)
            && let Some(tier) = assign_tier(metric, means, thresholds, mode, dollars)
        {
            changes.insert(metric, means.into_change(tier));
        }
    }
    changes
}

/// Returns the tier of a change in a metric, or `None` if the metric has no tiers.
fn assign_tier(
    metric: Metric,
    means: SideMeans,
    thresholds: &Thresholds,
    mode: Mode,
    dollars: DollarBasis,
) -> Option<Tier> {
    let SideMeans { baseline, candidate } = means;

    // With the model's replies held fixed, a new tool error is the harness's doing.
    if metric == Metric::ToolErrors && mode != Mode::Live && candidate > baseline {
        return Some(Tier::Red);
    }
    if matches!(metric, Metric::RetryCount | Metric::ToolErrors) {
        let is_large = (candidate - baseline).abs() > thresholds.retry_count;
        return Some(if is_large { Tier::Yellow } else { Tier::Green });
    }

    // Money is rated by the limits for input tokens, and only a change for the worse has a colour.
    if metric.is_money() {
        let harm = match metric {
            Metric::CacheHitRate => 100.0 * (baseline - candidate),
            _ => means.percent_change().unwrap_or(f64::INFINITY),
        };
        let tier = thresholds.tokens_in.classify(harm.max(0.0));
        return match dollars {
            DollarBasis::Cached => Some(tier),
            DollarBasis::Uncached => Some(tier.min(Tier::Yellow)),
            DollarBasis::Mixed => None,
        };
    }

    let limits = thresholds.percent_limits(metric)?;
    let tier = limits.classify(means.percent_change().unwrap_or(f64::INFINITY));
    let got_faster = metric.is_latency() && candidate < baseline;
    Some(if got_faster { tier.min(Tier::Yellow) } else { tier })
}

impl SideMeans {
    /// Returns the means over each side's trials, or `None` if a side has no value.
    fn over_trials(
        pair: &PairedScenario,
        read_value: impl Fn(&TrialRow) -> Option<f64>,
    ) -> Option<Self> {
        Some(Self {
            baseline: sorted_mean(pair.baseline.iter().copied().filter_map(&read_value))?,
            candidate: sorted_mean(pair.candidate.iter().copied().filter_map(&read_value))?,
        })
    }

    /// Returns the means of the scenarios' means, or `None` if no scenario has the metric.
    fn over_scenarios(scenarios: &[ScenarioTiers], metric: Metric) -> Option<Self> {
        let changes = scenarios.iter().filter_map(|scenario| scenario.metrics.get(&metric));
        Some(Self {
            baseline: sorted_mean(changes.clone().map(|change| change.baseline))?,
            candidate: sorted_mean(changes.map(|change| change.candidate))?,
        })
    }

    fn percent_change(self) -> Option<f64> {
        percent_change(self.baseline, self.candidate)
    }

    fn into_change(self, tier: Tier) -> MetricChange {
        let Self { baseline, candidate } = self;
        MetricChange { baseline, candidate, percent: self.percent_change(), tier }
    }
}
