//! This module holds the table of metrics.
//!
//! An entry names a metric, says what kind of number it is, and says how to measure it. The
//! extractor, the trial table, baseline files and summaries all follow the table, so a metric is
//! defined here and nowhere else. `docs/metrics.md` describes the metrics for users.

use canarygrid_transcript::Family;
use canarygrid_wire::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::course_change::find_course_change_step;
use super::trial_activity::{TrialActivity, count_steps, rounded_ratio};

/// This says what kind of number a metric is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MetricKind {
    /// The number counts something.
    Count,
    /// The number is how long a tool call took, in milliseconds.
    Latency,
    /// The number is how long the trial took, in milliseconds.
    Duration,
    /// The number is a cost in US dollars.
    Dollars,
    /// The number is a part of a whole, from 0 to 1.
    Share,
    /// The number is one count divided by another, and may be above 1.
    Ratio,
}

impl MetricKind {
    /// Returns whether the number is a time in milliseconds.
    pub(crate) fn is_time(self) -> bool {
        matches!(self, Self::Latency | Self::Duration)
    }
}

/// This is one entry of the table of metrics.
struct MetricDefinition {
    name: &'static str,
    kind: MetricKind,
    /// This function returns `None` if the transcript does not show the metric.
    measure: fn(&TrialActivity) -> Option<f64>,
}

/// Builds the [`Metric`] enum, its list of variants and their definitions from one table, so that
/// the three cannot disagree. Each entry is a variant, followed by its [`MetricDefinition`].
macro_rules! define_metrics {
    ($($(#[doc = $summary:literal])* $variant:ident $definition:tt)*) => {
        /// A metric is one number that is measured of a trial. Metrics are in the trial table's order.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Metric {
            $($(#[doc = $summary])* $variant,)*
        }

        impl Metric {
            /// These are all the metrics, in order.
            pub const ALL: [Self; [$(Metric::$variant),*].len()] = [$(Self::$variant),*];

            fn definition(self) -> MetricDefinition {
                match self {
                    $(Self::$variant => MetricDefinition $definition,)*
                }
            }
        }
    };
}

define_metrics! {
    /// This counts the tool calls.
    ToolCallCount {
        name: "tool_call_count",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.calls.len() as f64),
    }
    /// This counts all input tokens, including those read from or written to the cache.
    TokensIn {
        name: "tokens_in",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.transcript.input_tokens()? as f64),
    }
    /// This counts all output tokens, including reasoning.
    TokensOut {
        name: "tokens_out",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.spend.known()?.output as f64),
    }
    /// This is the median duration of a tool call.
    LatencyMsP50 {
        name: "latency_ms_p50",
        kind: MetricKind::Latency,
        measure: |trial| Some(trial.latency_percentile(50)? as f64),
    }
    /// This is the 95th percentile of the durations of the tool calls.
    LatencyMsP95 {
        name: "latency_ms_p95",
        kind: MetricKind::Latency,
        measure: |trial| Some(trial.latency_percentile(95)? as f64),
    }
    /// This counts the calls that repeat a failed call.
    RetryCount {
        name: "retry_count",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.count_retries()? as f64),
    }
    /// This is how long the agent ran.
    DurationMs {
        name: "duration_ms",
        kind: MetricKind::Duration,
        measure: |trial| Some(trial.transcript.extra.duration_ms? as f64),
    }
    /// This counts the tool calls that failed.
    ToolErrors {
        name: "tool_errors",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.count_failed_calls()? as f64),
    }
    /// This is the cost of each model's tokens at that model's prices.
    CostUsd {
        name: "cost_usd",
        kind: MetricKind::Dollars,
        measure: |trial| trial.prices.cost_of_transcript(trial.transcript),
    }
    /// This is the share of the input tokens that was read from the cache.
    CacheHitRate {
        name: "cache_hit_rate",
        kind: MetricKind::Share,
        measure: |trial| {
            rounded_ratio(trial.transcript.cache_read_tokens()?, trial.transcript.input_tokens()?)
        },
    }
    /// This counts the model's replies, leaving out side calls and summaries.
    Steps {
        name: "steps",
        kind: MetricKind::Count,
        measure: |trial| Some(count_steps(trial.transcript)? as f64),
    }
    /// This counts how often the harness replaced the conversation with a summary.
    Compactions {
        name: "compactions",
        kind: MetricKind::Count,
        measure: |trial| Some(trial.transcript.extra.compactions? as f64),
    }
    /// This is the number of calls that read, divided by the number that edit.
    ReadsPerEdit {
        name: "reads_per_edit",
        kind: MetricKind::Ratio,
        measure: |trial| {
            rounded_ratio(trial.count_calls(Family::Read), trial.count_calls(Family::Edit))
        },
    }
    /// This is the share of the edits that change part of a file which the agent had not seen.
    BlindEditShare {
        name: "blind_edit_share",
        kind: MetricKind::Share,
        measure: |trial| rounded_ratio(trial.edits.blind, trial.edits.total),
    }
    /// This is the share of the edits that overwrite a file which the agent had read or changed.
    RewriteShare {
        name: "rewrite_share",
        kind: MetricKind::Share,
        measure: |trial| rounded_ratio(trial.edits.rewrites, trial.edits.total),
    }
    /// This is the first step at which the agent reverted an edit or gave up on a failing command.
    CourseChangeStep {
        name: "course_change_step",
        kind: MetricKind::Count,
        measure: |trial| Some(find_course_change_step(trial.transcript)? as f64),
    }
}

impl Metric {
    /// Returns the name that reports, JSON and the trial table use.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// Returns whether the metric is a part of a whole, from 0 to 1.
    pub fn is_share(self) -> bool {
        self.kind() == MetricKind::Share
    }

    /// Returns whether the metric describes how long tool calls took.
    pub fn is_latency(self) -> bool {
        self.kind() == MetricKind::Latency
    }

    /// Returns whether the metric's tier counts towards a verdict in this mode. Without a live
    /// model, latency is mostly the noise of the machine. Live dollars are left to the gate.
    pub fn affects_verdict_in(self, mode: Mode) -> bool {
        match self {
            Self::CostUsd => mode != Mode::Live,
            Self::CacheHitRate => false,
            _ => mode == Mode::Live || !self.is_latency(),
        }
    }

    /// Returns whether the metric is the dollars of a trial, or the cache hits that decide them.
    pub fn is_money(self) -> bool {
        matches!(self, Self::CostUsd | Self::CacheHitRate)
    }

    /// Returns what kind of number the metric is.
    pub(crate) fn kind(self) -> MetricKind {
        self.definition().kind
    }

    /// Returns the metric's value in a trial, or `None` if it is unknown.
    pub(super) fn measure(self, trial: &TrialActivity) -> Option<f64> {
        (self.definition().measure)(trial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_metric_has_the_same_name_in_json_as_in_the_table() {
        for metric in Metric::ALL {
            assert_eq!(serde_json::json!(metric), metric.name());
        }
    }
}
