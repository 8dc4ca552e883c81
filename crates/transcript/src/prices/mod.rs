//! This module turns bills into US dollars, using the user's prices and the built-in table.

mod built_in;
mod model_name;
mod rates;

use std::borrow::Cow;
use std::collections::BTreeMap;

use canarygrid_wire::{Bill, BillItem, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::built_in::find_built_in_rates;
use self::model_name::{is_bedrock_regional, is_vendor_name, list_spellings};
use self::rates::{MICRODOLLARS_PER_DOLLAR, Rates};
use crate::atif::{ModelSpend, Trajectory};

/// A rate of this many dollars per million tokens, or more, is taken to be a mistake.
const IMPLAUSIBLE_RATE: f64 = 1e6;

/// These are your own prices, by model. They override the built-in list.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prices(BTreeMap<String, Price>);

/// These are one model's rates, in US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Price {
    /// This is the rate for input that is neither read from the cache nor written to it.
    input: f64,
    /// This is the rate for input that is read from the cache. It defaults to `input`.
    cache_read: Option<f64>,
    /// This is the rate for input that is written to the cache. It defaults to `input`.
    cache_write: Option<f64>,
    /// This is the rate for output.
    output: f64,
}

/// Returns the length of the shortest prefix that `model` caches, if the built-in table has it.
pub fn find_cache_min_tokens(model: &str) -> Option<u64> {
    find_built_in_rates(&list_spellings(model))?.cache_min_tokens
}

impl Prices {
    /// Checks the user's prices, and returns a message about the first one that cannot be right.
    pub fn validate(&self) -> Result<(), String> {
        for (model, price) in &self.0 {
            if !price.is_valid() {
                return Err(format!(
                    "`prices.{model}` needs dollars per million tokens, of 0 or more"
                ));
            }
        }
        Ok(())
    }

    /// Returns what `usage` costs in dollars at the model's basic rates, or `None` if the model has
    /// no price. [`Self::cost_of_item`] also applies the surcharges of one call.
    pub fn cost(&self, model: &str, usage: Usage) -> Option<f64> {
        self.cost_of_item(model, &BillItem::sum(usage))
    }

    /// Returns what one item of the bill for a request to `requested_model` costs in dollars, or
    /// `None` if its model has no price.
    pub fn cost_of_item(&self, requested_model: &str, item: &BillItem) -> Option<f64> {
        Some(self.cost_in_microdollars(Some(requested_model), item)? / MICRODOLLARS_PER_DOLLAR)
    }

    /// Returns what everything in a transcript costs in dollars, rounded to a millionth of a dollar.
    ///
    /// Returns `None` if the usage or the price of any part is unknown.
    pub fn cost_of_transcript(&self, transcript: &Trajectory) -> Option<f64> {
        self.add_up(transcript.list_bills()?)
    }

    /// Returns what all the parts cost in dollars at their models' basic rates, rounded to a
    /// millionth of a dollar. [`Self::cost_of_transcript`] also applies the surcharges of each call.
    ///
    /// Returns `None` if the usage or the price of any part is unknown.
    pub fn total(&self, parts: &[ModelSpend]) -> Option<f64> {
        self.add_up(parts.iter().map(ModelSpend::to_bill).collect::<Option<_>>()?)
    }

    /// Adds up bills, each of which comes with the model that was requested.
    fn add_up(&self, bills: Vec<(Option<&str>, Bill)>) -> Option<f64> {
        let mut microdollars: f64 = 0.0;
        for (requested_model, bill) in bills {
            for item in &bill.items {
                // No tokens cost nothing, even on a model that has no price.
                if item.usage != Usage::default() || item.web_searches > 0 {
                    microdollars += self.cost_in_microdollars(requested_model, item)?;
                }
            }
        }
        Some(microdollars.round() / MICRODOLLARS_PER_DOLLAR)
    }

    fn cost_in_microdollars(&self, requested_model: Option<&str>, item: &BillItem) -> Option<f64> {
        let served_model = item.model.as_deref().or(requested_model)?;
        let requested_model = requested_model.unwrap_or(served_model);
        let rates = self.choose_rates(requested_model, served_model)?;
        // Bedrock's reply names the model without the profile that was asked for.
        let is_regional = is_bedrock_regional(requested_model) || is_bedrock_regional(served_model);
        Some(rates.cost_in_microdollars(item, is_regional))
    }

    /// Returns the rates of the model that served a call, which is not always the requested one.
    fn choose_rates(&self, requested_model: &str, served_model: &str) -> Option<Cow<'_, Rates>> {
        let served = list_spellings(served_model);
        let requested = list_spellings(requested_model);
        let listed_served = find_built_in_rates(&served);
        let listed_requested = find_built_in_rates(&requested);

        // The user's price for the requested name holds unless that name is another model's. It may
        // be a deployment's name, for example, to which the provider answers with the model's own.
        let is_other_model = match (listed_requested, listed_served) {
            (Some(requested), Some(served)) => !requested.is_priced_like(served),
            (Some(_), None) => is_vendor_name(served_model),
            (None, _) => false,
        };
        if is_other_model {
            return self.find_own_rates(&served).or(listed_served.map(Cow::Borrowed));
        }
        let is_same_model = served.iter().any(|name| requested.contains(name));
        let (first, second) = if is_same_model { (requested, served) } else { (served, requested) };
        self.find_own_rates(&first)
            .or_else(|| self.find_own_rates(&second))
            .or(listed_served.or(listed_requested).map(Cow::Borrowed))
    }

    fn find_own_rates(&self, names: &[String]) -> Option<Cow<'_, Rates>> {
        let price = names.iter().find_map(|name| self.0.get(name))?;
        Some(Cow::Owned(Rates::flat(
            price.input,
            price.cache_read,
            price.cache_write,
            price.output,
        )))
    }
}

impl Price {
    fn is_valid(self) -> bool {
        let rates = [Some(self.input), self.cache_read, self.cache_write, Some(self.output)];
        rates.iter().flatten().all(|rate| (0.0..IMPLAUSIBLE_RATE).contains(rate))
    }
}
