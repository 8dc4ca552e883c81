//! This module turns tokens into US dollars, using the user's prices and the list in `prices.csv`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use canarygrid_wire::Usage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::atif::ModelSpend;

const MICRODOLLARS_PER_DOLLAR: f64 = 1e6;
/// A rate of this many dollars per million tokens, or more, is taken to be a mistake.
const IMPLAUSIBLE_RATE: f64 = 1e6;

const BUILT_IN_CSV: &str = include_str!("prices.csv");
static BUILT_IN_PRICES: LazyLock<BTreeMap<String, Price>> = LazyLock::new(|| {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .comment(Some(b'#'))
        .from_reader(BUILT_IN_CSV.as_bytes());
    reader.into_deserialize().flatten().collect()
});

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

    /// Returns what `usage` costs in dollars, or `None` if the model has no price.
    pub fn cost(&self, model: &str, usage: Usage) -> Option<f64> {
        Some(self.find_price(model)?.cost_in_microdollars(usage) / MICRODOLLARS_PER_DOLLAR)
    }

    /// Returns what all the parts cost in dollars, rounded to a millionth of a dollar.
    ///
    /// Returns `None` if the usage or the price of any part is unknown.
    pub fn total(&self, parts: &[ModelSpend]) -> Option<f64> {
        let mut microdollars: f64 = 0.0;
        for part in parts {
            let usage = part.spend.known()?;
            // No tokens cost nothing, even on a model that has no price.
            if usage != Usage::default() {
                let price = self.find_price(part.model.as_deref()?)?;
                microdollars += price.cost_in_microdollars(usage);
            }
        }
        Some(microdollars.round() / MICRODOLLARS_PER_DOLLAR)
    }

    /// Tries the name as it is, then without its `vendor/` and `[option]`, and then without its date.
    fn find_price(&self, model: &str) -> Option<&Price> {
        let without_vendor = model.rsplit('/').next().unwrap_or(model);
        let without_option = without_vendor.split('[').next().unwrap_or(without_vendor);
        let names = [model, without_option, strip_date(without_option)];

        [&self.0, &BUILT_IN_PRICES]
            .into_iter()
            .find_map(|list| names.iter().find_map(|name| list.get(*name)))
    }
}

impl Price {
    /// Returns the rates for uncached input, cache reads, cache writes and output.
    fn rates(self) -> [f64; 4] {
        let cache_read = self.cache_read.unwrap_or(self.input);
        let cache_write = self.cache_write.unwrap_or(self.input);
        [self.input, cache_read, cache_write, self.output]
    }

    fn is_valid(self) -> bool {
        self.rates().iter().all(|rate| (0.0..IMPLAUSIBLE_RATE).contains(rate))
    }

    /// A rate in dollars per million tokens is also a rate in microdollars per token.
    fn cost_in_microdollars(self, usage: Usage) -> f64 {
        let counts = [usage.uncached_input, usage.cache_read, usage.cache_write, usage.output];
        counts.into_iter().zip(self.rates()).map(|(count, rate)| count as f64 * rate).sum()
    }
}

/// Removes a trailing date, such as `-20250929` or `-2024-08-06`.
fn strip_date(model: &str) -> &str {
    const DIGITS_AFTER_CENTURY: usize = "YYMMDD".len();

    let Some((name, rest)) = model.rsplit_once("-20") else { return model };
    let digits = rest.bytes().filter(u8::is_ascii_digit).count();
    if digits == DIGITS_AFTER_CENTURY { name } else { model }
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{Spend, UsageSource};

    use super::*;

    const USAGE: Usage =
        Usage { uncached_input: 6, cache_read: 412_000, cache_write: 1000, output: 100 };

    fn cost(prices: &Prices, model: &str) -> Option<f64> {
        let spend = Spend { usage: USAGE, source: UsageSource::Wire };
        prices.total(&[ModelSpend { model: Some(model.into()), spend }])
    }

    #[test]
    fn every_row_of_the_built_in_list_is_read() {
        let rows = BUILT_IN_CSV.lines().filter(|line| !line.starts_with('#'));
        assert_eq!(BUILT_IN_PRICES.len(), rows.count());
    }

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        // The cost is 6 x $3 + 412,000 x $0.30 + 1,000 x $3.75 + 100 x $15, divided by a million.
        for model in ["claude-sonnet-4-5", "anthropic/claude-sonnet-4-5-20250929[1m]"] {
            assert_eq!(cost(&Prices::default(), model), Some(0.128_868));
        }
    }

    #[test]
    fn a_model_does_not_get_the_price_of_one_with_a_similar_name() {
        assert_eq!(cost(&Prices::default(), "gpt-4o-audio"), None);
    }

    #[test]
    fn a_price_from_the_user_overrides_the_built_in_one() {
        let prices = serde_json::from_str(r#"{"gpt-4o": {"input": 1, "output": 10}}"#).unwrap();
        assert_eq!(cost(&prices, "gpt-4o-2024-05-13"), Some(0.414_006));
    }
}
