//! What is measured of one trial.

use std::collections::BTreeMap;

use canarygrid_transcript::Family;
use canarygrid_wire::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The metrics that are one number, in the trial table's order.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    ToolCallCount,
    TokensIn,
    TokensOut,
    LatencyMsP50,
    LatencyMsP95,
    RetryCount,
    DurationMs,
    ToolErrors,
    CostUsd,
    CacheHitRate,
    Steps,
    Compactions,
    ReadsPerEdit,
    BlindEditShare,
    RewriteShare,
    CourseChangeStep,
}

impl Metric {
    pub const ALL: [Self; 16] = [
        Self::ToolCallCount,
        Self::TokensIn,
        Self::TokensOut,
        Self::LatencyMsP50,
        Self::LatencyMsP95,
        Self::RetryCount,
        Self::DurationMs,
        Self::ToolErrors,
        Self::CostUsd,
        Self::CacheHitRate,
        Self::Steps,
        Self::Compactions,
        Self::ReadsPerEdit,
        Self::BlindEditShare,
        Self::RewriteShare,
        Self::CourseChangeStep,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ToolCallCount => "tool_call_count",
            Self::TokensIn => "tokens_in",
            Self::TokensOut => "tokens_out",
            Self::LatencyMsP50 => "latency_ms_p50",
            Self::LatencyMsP95 => "latency_ms_p95",
            Self::RetryCount => "retry_count",
            Self::DurationMs => "duration_ms",
            Self::ToolErrors => "tool_errors",
            Self::CostUsd => "cost_usd",
            Self::CacheHitRate => "cache_hit_rate",
            Self::Steps => "steps",
            Self::Compactions => "compactions",
            Self::ReadsPerEdit => "reads_per_edit",
            Self::BlindEditShare => "blind_edit_share",
            Self::RewriteShare => "rewrite_share",
            Self::CourseChangeStep => "course_change_step",
        }
    }

    /// Whether the metric is a part of a whole, from 0 to 1.
    pub fn is_share(self) -> bool {
        matches!(self, Self::CacheHitRate | Self::BlindEditShare | Self::RewriteShare)
    }

    pub fn is_latency(self) -> bool {
        matches!(self, Self::LatencyMsP50 | Self::LatencyMsP95)
    }
}

/// What is absent is unknown, never zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Measures {
    pub values: BTreeMap<Metric, f64>,
    /// Tool calls by family.
    pub families: BTreeMap<Family, f64>,
    /// Tool calls by native name.
    pub tools: BTreeMap<String, f64>,
    pub tokens_source: Source,
    pub latency_source: Source,
}

impl Default for Measures {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            families: BTreeMap::new(),
            tools: BTreeMap::new(),
            tokens_source: Source::Unknown,
            latency_source: Source::Unknown,
        }
    }
}

impl Measures {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values.get(&metric).copied()
    }
}

/// Sorts first, so that the order of the trials cannot change even the last digit.
pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
