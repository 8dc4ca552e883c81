//! This module applies the table of metrics to a transcript, and holds the result.

use std::collections::BTreeMap;

use canarygrid_transcript::{Family, Prices, Trajectory};
use canarygrid_wire::UsageSource;

use super::metric::Metric;
use super::trial_activity::TrialActivity;

/// This is everything that was measured of one trial. What is absent is unknown, and never zero.
#[derive(Debug, Clone, PartialEq)]
pub struct Measures {
    /// This holds the value of each metric that is known.
    pub values: BTreeMap<Metric, f64>,
    /// This counts the tool calls in each family.
    pub families: BTreeMap<Family, f64>,
    /// This counts the tool calls by the name that the harness has for each tool.
    pub tools: BTreeMap<String, f64>,
    /// The tokens, the cost and the cache hit rate come from this source.
    pub tokens_source: UsageSource,
    /// The latencies come from this source.
    pub latency_source: UsageSource,
}

impl Default for Measures {
    fn default() -> Self {
        Self {
            values: BTreeMap::new(),
            families: BTreeMap::new(),
            tools: BTreeMap::new(),
            tokens_source: UsageSource::Unknown,
            latency_source: UsageSource::Unknown,
        }
    }
}

impl Measures {
    /// Returns the value of a metric, or `None` if it is unknown.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.values.get(&metric).copied()
    }
}

/// Measures a transcript, including the work of its subagents.
pub fn extract(transcript: &Trajectory, prices: &Prices) -> Measures {
    let trial = TrialActivity::new(transcript, prices);
    let mut measures = Measures::default();

    for metric in Metric::ALL {
        if let Some(value) = metric.measure(&trial) {
            measures.values.insert(metric, value);
        }
    }
    for family in Family::ALL {
        measures.families.insert(family, trial.count_calls(family) as f64);
    }
    for call in &trial.calls {
        *measures.tools.entry(call.function_name.clone()).or_default() += 1.0;
    }
    if transcript.extra.tool_calls_are_unknown {
        measures.families.clear();
        for metric in [Metric::ToolCallCount, Metric::RetryCount, Metric::ToolErrors] {
            measures.values.remove(&metric);
        }
    }

    measures.tokens_source = match trial.spend.source {
        // Only a harness's own log reports the input without the output.
        UsageSource::Unknown if measures.get(Metric::TokensIn).is_some() => UsageSource::Harness,
        source => source,
    };
    if measures.get(Metric::LatencyMsP50).is_some() {
        measures.latency_source = transcript.extra.duration_source.unwrap_or(UsageSource::Harness);
    }
    measures
}
