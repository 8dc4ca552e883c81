//! This module computes the cost of one item of a bill from the rates of its model.

use canarygrid_wire::BillItem;
use serde::Deserialize;

pub(super) const MICRODOLLARS_PER_DOLLAR: f64 = 1e6;

// These hold for every model that has the option, so they also apply to the user's own prices.
const CACHE_WRITE_1H_PER_INPUT: f64 = 2.0;
const CACHE_WRITE_12H_PER_INPUT: f64 = 2.5;
const FAST_MODE_FACTOR: f64 = 2.0;
const US_ONLY_FACTOR: f64 = 1.1;
const USUAL_DOLLARS_PER_WEB_SEARCH: f64 = 0.01;

/// These are the prices of one model. The head of `built_in.csv` describes the fields.
#[derive(Debug, Clone, Default, Deserialize)]
pub(super) struct Rates {
    pub(super) model: String,
    input: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    output: f64,
    long_context_tokens: Option<u64>,
    long_context_input: Option<f64>,
    long_context_output: Option<f64>,
    web_search: Option<f64>,
    priority: Option<f64>,
    flex: Option<f64>,
    ultrafast: Option<f64>,
    bedrock_regional: Option<f64>,
    pub(super) cache_min_tokens: Option<u64>,
}

impl Rates {
    /// Creates rates that depend neither on the length of a call, nor on its tier or its region.
    pub(super) fn flat(
        input: f64,
        cache_read: Option<f64>,
        cache_write: Option<f64>,
        output: f64,
    ) -> Self {
        Self { input, cache_read, cache_write, output, ..Self::default() }
    }

    /// Returns true if two models have the same basic rates, as a model and its alias have.
    pub(super) fn is_priced_like(&self, other: &Self) -> bool {
        self.input == other.input
            && self.output == other.output
            && self.cache_read == other.cache_read
    }

    /// Returns the cost of `item`. `is_regional` says whether a regional profile of Bedrock served it.
    ///
    /// A rate in dollars per million tokens is also a rate in microdollars per token.
    pub(super) fn cost_in_microdollars(&self, item: &BillItem, is_regional: bool) -> f64 {
        let mut input = self.price_input(item);
        let mut output = item.usage.output as f64 * self.output;
        if !item.is_sum && self.long_context_tokens.is_some_and(|limit| item.usage.input() > limit)
        {
            input *= self.long_context_input.unwrap_or(1.0);
            output *= self.long_context_output.unwrap_or(1.0);
        }

        let per_search = self.web_search.unwrap_or(USUAL_DOLLARS_PER_WEB_SEARCH);
        let searches = item.web_searches as f64 * per_search * MICRODOLLARS_PER_DOLLAR;
        (input + output) * self.multiply_options(item, is_regional) + searches
    }

    fn price_input(&self, item: &BillItem) -> f64 {
        let usage = item.usage;
        let long_writes = item.cache_write_1h.saturating_add(item.cache_write_12h);
        let counts_and_rates = [
            (usage.uncached_input, self.input),
            (usage.cache_read, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write.saturating_sub(long_writes), self.cache_write.unwrap_or(self.input)),
            (item.cache_write_1h, self.input * CACHE_WRITE_1H_PER_INPUT),
            (item.cache_write_12h, self.input * CACHE_WRITE_12H_PER_INPUT),
        ];
        counts_and_rates.into_iter().map(|(count, rate)| count as f64 * rate).sum()
    }

    /// Returns the factor by which the options of a call change the price of all its tokens.
    fn multiply_options(&self, item: &BillItem, is_regional: bool) -> f64 {
        let tier_factor = match item.service_tier.as_deref() {
            Some("priority" | "fast") => self.priority,
            Some("flex") => self.flex,
            Some("ultrafast") => self.ultrafast,
            _ => None,
        };
        let mut factor = tier_factor.unwrap_or(1.0);
        if item.is_fast {
            factor *= FAST_MODE_FACTOR;
        }
        if item.is_us_only {
            factor *= US_ONLY_FACTOR;
        } else if is_regional {
            factor *= self.bedrock_regional.unwrap_or(1.0);
        }
        factor
    }
}
