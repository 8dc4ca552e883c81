//! Green, yellow and red: fixed thresholds on the difference between two means.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_wire::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::metric::mean;
use crate::{Metric, TrialRow};

/// Keeps a value that is exactly on a threshold from falling below it by rounding.
const ROUNDING: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Green,
    Yellow,
    Red,
}

/// The sizes at which a change turns yellow, and red.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub yellow: f64,
    pub red: f64,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// In percent.
    pub tool_call_count: Limits,
    /// In percent.
    pub tokens_in: Limits,
    /// In percent.
    pub tokens_out: Limits,
    /// In percent.
    pub latency_ms_p50: Limits,
    /// In percent.
    pub latency_ms_p95: Limits,
    /// In points of share, summed over tools.
    pub tool_distribution: Limits,
    /// A difference of more than this many is yellow.
    pub retry_count: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Change {
    pub baseline: f64,
    pub candidate: f64,
    /// `None` for a rise from zero.
    pub percent: Option<f64>,
    pub tier: Tier,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Shift {
    /// The sum of absolute differences in share, from 0 to 200.
    pub points: f64,
    pub tier: Tier,
    /// Shares in percent: by native name within one harness, by family across two.
    pub baseline: BTreeMap<String, f64>,
    pub candidate: BTreeMap<String, f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ScenarioTiers {
    pub scenario: String,
    /// The worst tier among the measures that count.
    pub tier: Tier,
    /// Rates from 0 to 1.
    pub success: Option<Change>,
    /// A metric that is unknown on either side is absent.
    pub metrics: BTreeMap<Metric, Change>,
    pub tool_distribution: Option<Shift>,
}

impl Tier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Green => "green",
            Self::Yellow => "yellow",
            Self::Red => "red",
        }
    }
}

impl Default for Thresholds {
    fn default() -> Self {
        let scalar = Limits { yellow: 5.0, red: 15.0 };
        Self {
            tool_call_count: scalar,
            tokens_in: scalar,
            tokens_out: scalar,
            latency_ms_p50: scalar,
            latency_ms_p95: scalar,
            tool_distribution: Limits { yellow: 5.0, red: 30.0 },
            retry_count: 2.0,
        }
    }
}

impl Limits {
    fn tier(self, size: f64) -> Tier {
        match size.abs() + ROUNDING {
            size if size >= self.red => Tier::Red,
            size if size >= self.yellow => Tier::Yellow,
            _ => Tier::Green,
        }
    }
}

impl Thresholds {
    pub fn validate(&self) -> Result<(), String> {
        let scalars = Metric::ALL
            .into_iter()
            .filter_map(|metric| Some((metric.name(), self.limits(metric)?)));
        let mut limits = scalars.chain([("tool_distribution", self.tool_distribution)]);
        match limits.find(|(_, limits)| !(limits.yellow > 0.0 && limits.yellow <= limits.red)) {
            Some((name, _)) => {
                Err(format!("`tiers.{name}` needs a `yellow` above 0 and no larger than `red`"))
            }
            None => Ok(()),
        }
    }

    fn limits(&self, metric: Metric) -> Option<Limits> {
        match metric {
            Metric::ToolCallCount => Some(self.tool_call_count),
            Metric::TokensIn => Some(self.tokens_in),
            Metric::TokensOut => Some(self.tokens_out),
            Metric::LatencyMsP50 => Some(self.latency_ms_p50),
            Metric::LatencyMsP95 => Some(self.latency_ms_p95),
            _ => None,
        }
    }

    /// `None` for a metric that has no tiers.
    pub(crate) fn change(
        &self,
        metric: Metric,
        baseline: f64,
        candidate: f64,
        mode: Mode,
    ) -> Option<Change> {
        let percent = percent(baseline, candidate);
        let tier = match metric {
            // With the model's replies held fixed, a new tool error is the harness's doing.
            Metric::ToolErrors if mode != Mode::Live && candidate > baseline => Tier::Red,
            Metric::RetryCount | Metric::ToolErrors
                if (candidate - baseline).abs() > self.retry_count =>
            {
                Tier::Yellow
            }
            Metric::RetryCount | Metric::ToolErrors => Tier::Green,
            _ => {
                let tier = self.limits(metric)?.tier(percent.unwrap_or(f64::INFINITY));
                if metric.is_latency() && candidate < baseline {
                    tier.min(Tier::Yellow)
                } else {
                    tier
                }
            }
        };
        Some(Change { baseline, candidate, percent, tier })
    }

    /// Tiers one scenario, given each side's scored trials.
    pub(crate) fn scenario(
        &self,
        name: &str,
        sides: [&[&TrialRow]; 2],
        mode: Mode,
    ) -> ScenarioTiers {
        let means = |value: &dyn Fn(&TrialRow) -> Option<f64>| {
            let [baseline, candidate] =
                sides.map(|trials| mean(trials.iter().filter_map(|trial| value(trial))));
            baseline.zip(candidate)
        };
        let success =
            means(&|trial| trial.status.success().map(f64::from)).map(|(baseline, candidate)| {
                let tier = if candidate < baseline { Tier::Red } else { Tier::Green };
                Change { baseline, candidate, percent: percent(baseline, candidate), tier }
            });
        let change = |metric| {
            let (baseline, candidate) = means(&|trial| trial.measures.get(metric))?;
            Some((metric, self.change(metric, baseline, candidate, mode)?))
        };
        let metrics: BTreeMap<Metric, Change> =
            Metric::ALL.into_iter().filter_map(change).collect();
        let tool_distribution = self.shift(sides);

        let counted =
            metrics.iter().filter(|(metric, _)| metric.counts_in(mode)).map(|(_, change)| change);
        let tiers = counted.chain(&success).map(|change| change.tier);
        let tier = tiers
            .chain(tool_distribution.as_ref().map(|shift| shift.tier))
            .max()
            .unwrap_or(Tier::Green);
        ScenarioTiers { scenario: name.to_owned(), tier, success, metrics, tool_distribution }
    }

    fn shift(&self, sides: [&[&TrialRow]; 2]) -> Option<Shift> {
        let trials = || sides.iter().copied().flatten();
        let one_harness = trials().map(|trial| &trial.harness).collect::<BTreeSet<_>>().len() == 1;
        let named = |trial: &&TrialRow| {
            trial.measures.tools.values().sum::<f64>()
                == trial.measures.families.values().sum::<f64>()
        };
        let by_name = one_harness && trials().all(named);
        let [baseline, candidate] = sides.map(|trials| shares(trials, by_name));
        let (baseline, candidate) = baseline.zip(candidate)?;

        let share =
            |shares: &BTreeMap<String, f64>, tool: &str| shares.get(tool).copied().unwrap_or(0.0);
        let tools: BTreeSet<&String> = baseline.keys().chain(candidate.keys()).collect();
        let points = tools
            .iter()
            .map(|tool| (share(&baseline, tool) - share(&candidate, tool)).abs())
            .fold(0.0, |sum, gap| sum + gap);
        Some(Shift { points, tier: self.tool_distribution.tier(points), baseline, candidate })
    }
}

impl Metric {
    /// Without a live model, latency is mostly the noise of the machine.
    pub fn counts_in(self, mode: Mode) -> bool {
        mode == Mode::Live || !self.is_latency()
    }
}

fn percent(baseline: f64, candidate: f64) -> Option<f64> {
    if candidate == baseline {
        Some(0.0)
    } else {
        (baseline != 0.0).then(|| (candidate - baseline) * 100.0 / baseline)
    }
}

/// `None` when no trial says which tools it used.
fn shares(trials: &[&TrialRow], by_name: bool) -> Option<BTreeMap<String, f64>> {
    let mut counts: BTreeMap<String, f64> = BTreeMap::new();
    for measures in trials.iter().map(|trial| &trial.measures) {
        let families =
            measures.families.iter().map(|(family, count)| (family.name().to_owned(), *count));
        let used = if by_name {
            measures.tools.clone()
        } else {
            families.filter(|(_, count)| *count > 0.0).collect()
        };
        for (tool, count) in used {
            *counts.entry(tool).or_default() += count;
        }
    }
    let total: f64 = counts.values().sum();
    counts.values_mut().for_each(|count| *count *= 100.0 / total);
    trials.iter().any(|trial| !trial.measures.families.is_empty()).then_some(counts)
}
