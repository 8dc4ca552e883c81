//! A transcript's tokens: by step, by model and in total.

use canarygrid_wire::{Source, Spend, Usage};
use serde::{Deserialize, Serialize};

use crate::Trajectory;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cached_tokens: Option<u64>,
    extra: MetricsExtra,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MetricsExtra {
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_write_tokens: Option<u64>,
    source: Option<Source>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FinalMetrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    total_prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_cached_tokens: Option<u64>,
    total_steps: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelSpend {
    pub model: Option<String>,
    pub spend: Spend,
}

impl Trajectory {
    /// Every amount that was spent, subagents included, with the model that it was spent on.
    pub fn spend_by_model(&self) -> Vec<ModelSpend> {
        if !self.extra.reported_usage.is_empty() {
            return self.extra.reported_usage.clone();
        }
        let own = self.steps.iter().filter_map(|step| {
            let model = step.model_name.as_ref().or(self.agent.model_name.as_ref()).cloned();
            Some(ModelSpend { model, spend: step.metrics.as_ref()?.spend() })
        });
        own.chain(self.subagent_trajectories.iter().flat_map(Self::spend_by_model)).collect()
    }

    pub fn spend(&self) -> Spend {
        self.spend_by_model().iter().map(|part| part.spend).sum()
    }

    /// All input tokens, which a log that was cut short may give although it lacks the output.
    pub fn input_tokens(&self) -> Option<u64> {
        if let Some(usage) = self.spend().known() {
            return Some(usage.input());
        }
        let metered = self.all_steps().filter_map(|step| step.metrics.as_ref());
        let inputs: Vec<u64> = metered.map(|step| step.prompt_tokens).collect::<Option<_>>()?;
        inputs.into_iter().reduce(u64::saturating_add)
    }

    pub(crate) fn total_up(&mut self) {
        let usage = self.spend().known();
        self.final_metrics = Some(FinalMetrics {
            total_prompt_tokens: usage.map(|usage| usage.input()),
            total_completion_tokens: usage.map(|usage| usage.output),
            total_cached_tokens: usage.map(|usage| usage.cache_read),
            total_steps: Some(self.steps.len()),
        });
    }
}

impl Metrics {
    /// For a log whose output counts are placeholders.
    pub(crate) fn without_output(self) -> Self {
        Self { completion_tokens: None, ..self }
    }

    pub fn spend(&self) -> Spend {
        let (Some(input), Some(output)) = (self.prompt_tokens, self.completion_tokens) else {
            return Spend::UNKNOWN;
        };
        Spend {
            usage: split_input(input, self.cached_tokens, self.extra.cache_write_tokens, output),
            source: self.extra.source.unwrap_or(Source::Harness),
        }
    }
}

impl From<Spend> for Metrics {
    fn from(spend: Spend) -> Self {
        let usage = spend.known();
        Self {
            prompt_tokens: usage.map(|usage| usage.input()),
            completion_tokens: usage.map(|usage| usage.output),
            cached_tokens: usage.map(|usage| usage.cache_read),
            extra: MetricsExtra {
                cache_write_tokens: usage.map(|usage| usage.cache_write),
                source: Some(spend.source),
            },
        }
    }
}

/// For the formats whose input count includes the cache's share.
pub(crate) fn split_input(
    input: u64,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: u64,
) -> Usage {
    let cache_read = cache_read.unwrap_or(0).min(input);
    let cache_write = cache_write.unwrap_or(0).min(input - cache_read);
    Usage { uncached_input: input - cache_read - cache_write, cache_read, cache_write, output }
}
