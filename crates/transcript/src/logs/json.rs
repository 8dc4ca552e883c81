//! This module helps the formats to read JSON leniently.
//!
//! Logs change between releases, so a field that is missing or has another type must not cost the
//! whole event. Indexing a [`Value`] already returns null for a missing field, and these methods
//! treat a wrong type in the same way.

use canarygrid_wire::{Spend, Usage, UsageSource, read_count};
use serde_json::Value;

/// These methods read a JSON value of any type without failing.
pub(super) trait LenientJson {
    /// Returns the string, or `""` for any other value.
    fn str_or_empty(&self) -> &str;

    /// Returns the items of an array, or no items for any other value.
    fn items(&self) -> &[Value];

    /// Returns a whole number that is not negative. A log that went through another tool may spell
    /// 12 as `12.0` or `"12"`.
    fn as_count(&self) -> Option<u64>;

    /// Returns the text of a message, which is either a string or a list of parts.
    fn message_text(&self) -> String;
}

impl LenientJson for Value {
    fn str_or_empty(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) => items,
            _ => &[],
        }
    }

    fn as_count(&self) -> Option<u64> {
        read_count(self)
    }

    fn message_text(&self) -> String {
        match self {
            Value::String(text) => text.clone(),
            parts => parts.items().iter().map(|part| part["text"].str_or_empty()).collect(),
        }
    }
}

/// These are the keys of the token counts in a format whose input count excludes cached tokens.
pub(super) struct UsageKeys {
    pub(super) uncached_input: &'static str,
    pub(super) cache_read: &'static str,
    pub(super) cache_write: &'static str,
    pub(super) output: &'static str,
}

impl UsageKeys {
    /// Reads an object of counts. The spend is unknown if a count is missing, or if there is no input.
    pub(super) fn read_spend(&self, counts: &Value) -> Spend {
        let uncached_input = counts[self.uncached_input].as_count();
        let output = counts[self.output].as_count();
        let (Some(uncached_input), Some(output)) = (uncached_input, output) else {
            return Spend::UNKNOWN;
        };

        let cache_read = counts[self.cache_read].as_count().unwrap_or(0);
        let cache_write = counts[self.cache_write].as_count().unwrap_or(0);
        let usage = Usage { uncached_input, cache_read, cache_write, output };
        to_logged_spend(usage)
    }
}

/// Returns the spend for counts in a log. Every call has input, so a provider that reported none to
/// the harness had not counted.
pub(super) fn to_logged_spend(usage: Usage) -> Spend {
    if usage.input() == 0 { Spend::UNKNOWN } else { Spend { usage, source: UsageSource::Harness } }
}
