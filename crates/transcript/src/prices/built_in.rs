//! This module reads the built-in price table, which `scripts/update-prices.py` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::rates::Rates;

const TABLE: &str = include_str!("built_in.csv");

static RATES_BY_MODEL: LazyLock<BTreeMap<String, Rates>> = LazyLock::new(|| {
    let reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(TABLE.as_bytes());
    let rows = reader.into_deserialize::<Rates>().flatten();
    rows.map(|rates| (rates.model.clone(), rates)).collect()
});

/// Returns the rates of the first of `names` that the table has.
pub(super) fn find_built_in_rates(names: &[String]) -> Option<&'static Rates> {
    names.iter().find_map(|name| RATES_BY_MODEL.get(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_table_is_read() {
        let rows = TABLE.lines().filter(|line| !line.starts_with('#')).skip(1);
        assert_eq!(RATES_BY_MODEL.len(), rows.count());
    }

    #[test]
    fn the_table_has_the_shortest_prefix_that_a_model_caches() {
        assert_eq!(crate::find_cache_min_tokens("anthropic/claude-opus-4.6"), Some(4096));
        assert_eq!(crate::find_cache_min_tokens("gpt-4o"), None);
    }
}
