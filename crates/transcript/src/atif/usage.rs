//! This module defines token counts as ATIF stores them, and converts them to and from the wire's
//! [`Spend`].
//!
//! The two differ in one way: ATIF's input count includes the cached tokens, and `Spend` counts
//! each kind of token apart.

use canarygrid_wire::{Bill, BillItem, Spend, Usage, UsageSource};
use serde::{Deserialize, Serialize};

/// These are the tokens that one reply used. A count that is absent is unknown, not zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cached_tokens: Option<u64>,
    extra: MetricsExtra,
}

/// This is what canarygrid records about a reply's tokens beyond ATIF's own fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MetricsExtra {
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_write_tokens: Option<u64>,
    source: Option<UsageSource>,
    /// This is left out if the counts alone decide the price.
    #[serde(skip_serializing_if = "Option::is_none")]
    bill: Option<Bill>,
    /// This is true if the cache's reads and writes come from a simulation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cache_is_simulated: bool,
}

/// These are the totals of a whole transcript. They are written for other tools to read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FinalMetrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    total_prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_cached_tokens: Option<u64>,
    total_steps: Option<usize>,
}

/// This is an amount of tokens together with the model that they were spent on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelSpend {
    /// This is `None` if the record does not name the model.
    pub model: Option<String>,
    /// This holds the tokens, and says who counted them.
    pub spend: Spend,
}

impl ModelSpend {
    /// Returns the model and its bill, or `None` if the tokens are unknown.
    pub(crate) fn to_bill(&self) -> Option<(Option<&str>, Bill)> {
        Some((self.model.as_deref(), BillItem::sum(self.spend.known()?).into()))
    }
}

impl Metrics {
    /// Creates the metrics of a reply whose tokens `source` has counted.
    pub(crate) fn from_bill(bill: Bill, source: UsageSource) -> Self {
        let usage = bill.usage();
        let mut metrics = Self::from(Spend { usage, source });
        if bill != Bill::from(usage) {
            metrics.extra.bill = Some(bill);
        }
        metrics
    }

    /// Removes the name of the step's own model from the bill, where it would only be repeated.
    pub(crate) fn without_model(self, model: &str) -> Self {
        let Some(mut bill) = self.extra.bill.clone() else { return self };
        for item in &mut bill.items {
            item.model.take_if(|name| name == model);
        }
        Self::from_bill(bill, self.spend().source)
    }

    /// Records that the cache's reads and writes come from a simulation.
    pub(crate) fn mark_cache_as_simulated(mut self) -> Self {
        self.extra.cache_is_simulated = true;
        self
    }

    pub(super) fn has_simulated_cache(&self) -> bool {
        self.extra.cache_is_simulated
    }

    /// Returns the details of the tokens, or `None` if those are unknown.
    pub(crate) fn bill(&self) -> Option<Bill> {
        let usage = self.spend().known()?;
        Some(self.extra.bill.clone().unwrap_or_default().fit_to(usage))
    }

    /// Returns the details of the input, which may be known although the output is not.
    pub(crate) fn input_bill(&self) -> Option<Bill> {
        let cache_write = self.extra.cache_write_tokens;
        let usage = split_input_tokens(self.prompt_tokens?, self.cached_tokens, cache_write, 0);
        Some(self.extra.bill.clone().unwrap_or(usage.into()))
    }

    /// Returns the tokens, which are unknown if the input or the output count is missing.
    pub fn spend(&self) -> Spend {
        let (Some(input), Some(output)) = (self.prompt_tokens, self.completion_tokens) else {
            return Spend::UNKNOWN;
        };
        let cache_write = self.extra.cache_write_tokens;
        Spend {
            usage: split_input_tokens(input, self.cached_tokens, cache_write, output),
            source: self.extra.source.unwrap_or(UsageSource::Harness),
        }
    }

    /// Marks the output count as unknown, for a log in which it is only a placeholder.
    pub(crate) fn without_output(self) -> Self {
        Self { completion_tokens: None, ..self }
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
                ..MetricsExtra::default()
            },
        }
    }
}

impl FinalMetrics {
    pub(super) fn new(spend: Spend, step_count: usize) -> Self {
        let usage = spend.known();
        Self {
            total_prompt_tokens: usage.map(|usage| usage.input()),
            total_completion_tokens: usage.map(|usage| usage.output),
            total_cached_tokens: usage.map(|usage| usage.cache_read),
            total_steps: Some(step_count),
        }
    }
}

/// Builds a usage from an `input` count that includes the cache's reads and writes.
pub(crate) fn split_input_tokens(
    input: u64,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    output: u64,
) -> Usage {
    let cache_read = cache_read.unwrap_or(0).min(input);
    let cache_write = cache_write.unwrap_or(0).min(input - cache_read);
    Usage { uncached_input: input - cache_read - cache_write, cache_read, cache_write, output }
}
