//! This module defines the tiers, and the `tiers` settings that say where each one begins.
//!
//! The doc comments of the settings are their descriptions in `schemas/config.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Metric;
use crate::statistics::ROUNDING_TOLERANCE;

/// A tier rates how large a change is. Tiers are ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    /// The change is too small to matter.
    Green,
    /// The change is worth a warning.
    Yellow,
    /// The change is a regression, if the tiers decide the verdict.
    Red,
}

/// The sizes at which a change turns yellow, and red.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "struct Limits")]
#[schemars(rename = "Limits")]
pub struct TierLimits {
    pub yellow: f64,
    pub red: f64,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// In percent.
    pub tool_call_count: TierLimits,
    /// In percent.
    pub tokens_in: TierLimits,
    /// In percent.
    pub tokens_out: TierLimits,
    /// In percent.
    pub latency_ms_p50: TierLimits,
    /// In percent.
    pub latency_ms_p95: TierLimits,
    /// In points of share, summed over tools.
    pub tool_distribution: TierLimits,
    /// A difference of more than this many is yellow.
    pub retry_count: f64,
}

impl Tier {
    /// Returns the name that reports and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Green => "green",
            Self::Yellow => "yellow",
            Self::Red => "red",
        }
    }
}

impl TierLimits {
    /// Returns the tier of a change in either direction. A limit belongs to the worse tier.
    pub(super) fn classify(self, change: f64) -> Tier {
        let size = change.abs() + ROUNDING_TOLERANCE;
        if size >= self.red {
            Tier::Red
        } else if size >= self.yellow {
            Tier::Yellow
        } else {
            Tier::Green
        }
    }

    fn validate(self, name: &str) -> Result<(), String> {
        if self.yellow > 0.0 && self.yellow <= self.red {
            Ok(())
        } else {
            Err(format!("`tiers.{name}` needs a `yellow` above 0 and no larger than `red`"))
        }
    }
}

impl Default for Thresholds {
    fn default() -> Self {
        let percent_limits = TierLimits { yellow: 5.0, red: 15.0 };
        Self {
            tool_call_count: percent_limits,
            tokens_in: percent_limits,
            tokens_out: percent_limits,
            latency_ms_p50: percent_limits,
            latency_ms_p95: percent_limits,
            tool_distribution: TierLimits { yellow: 5.0, red: 30.0 },
            retry_count: 2.0,
        }
    }
}

impl Thresholds {
    /// Returns a message for the user about the first limits that are out of range or out of order.
    pub fn validate(&self) -> Result<(), String> {
        for metric in Metric::ALL {
            if let Some(limits) = self.percent_limits(metric) {
                limits.validate(metric.name())?;
            }
        }
        self.tool_distribution.validate("tool_distribution")
    }

    /// Returns the limits of a metric whose change is rated in percent.
    pub(super) fn percent_limits(&self, metric: Metric) -> Option<TierLimits> {
        match metric {
            Metric::ToolCallCount => Some(self.tool_call_count),
            Metric::TokensIn => Some(self.tokens_in),
            Metric::TokensOut => Some(self.tokens_out),
            Metric::LatencyMsP50 => Some(self.latency_ms_p50),
            Metric::LatencyMsP95 => Some(self.latency_ms_p95),
            _ => None,
        }
    }
}
