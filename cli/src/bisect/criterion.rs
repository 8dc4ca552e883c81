//! What makes a release bad.

use canarygrid_analysis::{Component, FingerprintChange, Metric, Side, Tier, diff, judge};
use canarygrid_report::describe;

use crate::config::Config;
use crate::exit::{Failure, Result};
use crate::survey::fingerprint_of;

/// The metrics that a scripted trial measures without noise.
const METRICS: [Metric; 5] = [
    Metric::TokensIn,
    Metric::TokensOut,
    Metric::ToolCallCount,
    Metric::RetryCount,
    Metric::ToolErrors,
];

pub(crate) enum Criterion {
    Fingerprint(String),
    Metric(Metric),
    Success,
}

/// How a release differs from the good one.
pub(super) struct Departure {
    /// A release is bad once this is as grave as in the version given as bad.
    pub(super) gravity: Tier,
    pub(super) described: Vec<String>,
    pub(super) changes: Vec<FingerprintChange>,
}

impl Criterion {
    pub(crate) fn parse(when: &str) -> Result<Self> {
        let unknown = |problem| {
            let metrics = METRICS.map(Metric::name).join(", ");
            Failure::input(format!("--when: {problem}, and is none of {metrics}, success"))
        };
        match METRICS.into_iter().find(|metric| metric.name() == when) {
            Some(metric) => Ok(Self::Metric(metric)),
            None if when == "success" => Ok(Self::Success),
            None => Component::of(when).map(|_| Self::Fingerprint(when.into())).map_err(unknown),
        }
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::Fingerprint(selector) => selector,
            Self::Metric(metric) => metric.name(),
            Self::Success => "success",
        }
    }

    pub(super) fn departure(
        &self,
        good: &Side,
        other: &Side,
        config: &Config,
    ) -> Result<Departure> {
        let (name, compared) = (self.name(), || judge([(good, other)], &config.policy()));
        Ok(match self {
            Self::Fingerprint(selector) => {
                let mut changes = diff(fingerprint_of(good)?, fingerprint_of(other)?);
                changes.retain(|change| change.is_under(selector));
                let described = changes.iter().map(|it| format!("{}: {}", it.path(), describe(it)));
                Departure { changes: changes.clone(), ..Departure::of_any(described) }
            }
            Self::Metric(metric) => {
                let unknown =
                    || Failure::infrastructure(format!("{name} is unknown for {}", other.name));
                let change = compared().comparisons[0].suite.remove(metric).ok_or_else(unknown)?;
                let described = format!("{name}: {:.0} → {:.0}", change.baseline, change.candidate);
                Departure { gravity: change.tier, ..Departure::of_any([described]) }
            }
            Self::Success => {
                let scenarios = compared().comparisons.remove(0).scenarios.into_iter();
                let fallen =
                    scenarios.filter(|row| row.success.is_some_and(|it| it.tier == Tier::Red));
                Departure::of_any(fallen.map(|row| format!("{} fails", row.scenario)))
            }
        })
    }
}

impl Departure {
    /// Grave if there is anything to describe.
    fn of_any(described: impl IntoIterator<Item = String>) -> Self {
        let described = Vec::from_iter(described);
        let gravity = if described.is_empty() { Tier::Green } else { Tier::Red };
        Self { gravity, described, changes: Vec::new() }
    }
}
