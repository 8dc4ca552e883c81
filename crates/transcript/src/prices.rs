//! What tokens cost.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use canarygrid_wire::Usage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ModelSpend;

static LIST_PRICES: LazyLock<BTreeMap<String, Price>> = LazyLock::new(|| {
    let list = include_str!("prices.csv").as_bytes();
    let reader = csv::ReaderBuilder::new().has_headers(false).comment(Some(b'#')).from_reader(list);
    reader.into_deserialize().flatten().collect()
});

/// The user's prices by model, in front of the built-in list.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prices(BTreeMap<String, Price>);

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Price {
    /// Input that is neither read from the cache nor written to it.
    input: f64,
    /// The same as `input` unless it is given.
    cache_read: Option<f64>,
    /// The same as `input` unless it is given.
    cache_write: Option<f64>,
    output: f64,
}

impl Prices {
    pub fn validate(&self) -> Result<(), String> {
        let is_sound = |price: &Price| price.rates().iter().all(|rate| (0.0..1e6).contains(rate));
        self.0.iter().find(|(_, price)| !is_sound(price)).map_or(Ok(()), |(model, _)| {
            Err(format!("`prices.{model}` needs dollars per million tokens, of 0 or more"))
        })
    }

    pub fn of(&self, model: &str, usage: Usage) -> Option<f64> {
        Some(self.find(model)?.microdollars(usage) / 1e6)
    }

    /// To the millionth of a dollar. Unknown if any part's usage or price is.
    pub fn total(&self, parts: &[ModelSpend]) -> Option<f64> {
        let microdollars = parts.iter().try_fold(0.0, |sum, part| {
            let usage = part.spend.known()?;
            if usage == Usage::default() {
                return Some(sum);
            }
            Some(sum + self.find(part.model.as_deref()?)?.microdollars(usage))
        });
        microdollars.map(|sum| sum.round() / 1e6)
    }

    /// Tries the name as it is, then with no `vendor/` or `[option]`, then with no date.
    fn find(&self, model: &str) -> Option<&Price> {
        let unprefixed = model.rsplit('/').next().unwrap_or(model);
        let bare = unprefixed.split('[').next().unwrap_or(unprefixed);
        let names = [model, bare, undated(bare)];
        [&self.0, &LIST_PRICES]
            .into_iter()
            .find_map(|list| names.iter().find_map(|it| list.get(*it)))
    }
}

impl Price {
    fn rates(self) -> [f64; 4] {
        let or_input = |rate: Option<f64>| rate.unwrap_or(self.input);
        [self.input, or_input(self.cache_read), or_input(self.cache_write), self.output]
    }

    fn microdollars(self, usage: Usage) -> f64 {
        let tokens = [usage.uncached_input, usage.cache_read, usage.cache_write, usage.output];
        tokens.into_iter().zip(self.rates()).map(|(tokens, rate)| tokens as f64 * rate).sum()
    }
}

/// Drops a trailing `-20250929` or `-2024-08-06`.
fn undated(model: &str) -> &str {
    let is_date = |end: &str| end.bytes().filter(u8::is_ascii_digit).count() == 6;
    model.rsplit_once("-20").filter(|(_, end)| is_date(end)).map_or(model, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::{Source, Spend};

    use super::*;

    const USAGE: Usage =
        Usage { uncached_input: 6, cache_read: 412_000, cache_write: 1000, output: 100 };

    fn cost(prices: &Prices, model: &str) -> Option<f64> {
        let spend = Spend { usage: USAGE, source: Source::Wire };
        prices.total(&[ModelSpend { model: Some(model.into()), spend }])
    }

    #[test]
    fn every_row_of_the_list_is_read() {
        let rows = include_str!("prices.csv").lines().filter(|line| !line.starts_with('#'));
        assert_eq!(LIST_PRICES.len(), rows.count());
    }

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        // 6 x $3 + 412,000 x $0.30 + 1,000 x $3.75 + 100 x $15, per million.
        for model in ["claude-sonnet-4-5", "anthropic/claude-sonnet-4-5-20250929[1m]"] {
            assert_eq!(cost(&Prices::default(), model), Some(0.128_868));
        }
    }

    #[test]
    fn a_model_is_never_priced_as_its_namesake() {
        assert_eq!(cost(&Prices::default(), "gpt-4o-audio"), None);
    }

    #[test]
    fn the_users_price_wins() {
        let prices = serde_json::from_str(r#"{"gpt-4o": {"input": 1, "output": 10}}"#).unwrap();
        assert_eq!(cost(&prices, "gpt-4o-2024-05-13"), Some(0.414_006));
    }
}
