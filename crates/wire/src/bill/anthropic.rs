//! This module decodes the `usage` object of Anthropic's Messages protocol.

use serde_json::Value;

use super::count::read_count;
use super::item::{Bill, BillItem};
use crate::Usage;

impl Bill {
    /// Decodes Anthropic's `usage` object. Returns `None` if it lacks a count or reports no input.
    pub fn from_anthropic_usage(usage: &Value) -> Option<Self> {
        let top_level = read_item(usage, usage)?;

        // The top-level counts repeat the iterations that wrote the reply, and leave out the others,
        // such as compactions and calls to an advisor.
        let mut bill = Self::default();
        let mut other_calls = Vec::new();
        for iteration in usage["iterations"].as_array().into_iter().flatten() {
            let item = read_item(iteration, usage)?;
            match iteration["type"].as_str() {
                Some("message" | "fallback_message") | None => bill.items.push(item),
                Some(_) => other_calls.push(item),
            }
        }

        let itemized = bill.usage();
        let explains_top_level = !bill.items.is_empty()
            && itemized.input() >= top_level.usage.input()
            && itemized.output >= top_level.usage.output;
        if !explains_top_level {
            bill = top_level.into();
        } else if bill.items.iter().all(|item| item.cache_write_1h == 0) {
            spread_1h_writes(&mut bill.items, top_level.cache_write_1h);
        }
        bill.items.extend(other_calls);

        if let Some(first) = bill.items.first_mut() {
            let searches = &usage["server_tool_use"]["web_search_requests"];
            first.web_searches = read_count(searches).unwrap_or(0);
        }
        bill.unless_uncounted()
    }
}

/// Reads the top-level counts, or those of one iteration, with the options in the whole `reply_usage`.
fn read_item(counts: &Value, reply_usage: &Value) -> Option<BillItem> {
    let by_lifetime = &counts["cache_creation"];
    let cache_write_5m = read_count(&by_lifetime["ephemeral_5m_input_tokens"]).unwrap_or(0);
    let cache_write_1h = read_count(&by_lifetime["ephemeral_1h_input_tokens"]).unwrap_or(0);
    let cache_write = read_count(&counts["cache_creation_input_tokens"])
        .unwrap_or(cache_write_5m.saturating_add(cache_write_1h));

    let usage = Usage {
        uncached_input: read_count(&counts["input_tokens"])?,
        cache_read: read_count(&counts["cache_read_input_tokens"]).unwrap_or(0),
        cache_write,
        output: read_count(&counts["output_tokens"])?,
    };
    Some(BillItem {
        model: counts["model"].as_str().map(String::from),
        cache_write_1h: cache_write_1h.min(cache_write),
        // Fast mode applies to the model that was asked, and an advisor is another one.
        is_fast: reply_usage["speed"] == "fast" && counts["type"] != "advisor_message",
        is_us_only: reply_usage["inference_geo"] == "us",
        ..BillItem::new(usage)
    })
}

/// Divides the one-hour writes of a reply among iterations that do not give their own.
fn spread_1h_writes(items: &mut [BillItem], mut remaining: u64) {
    for item in items {
        item.cache_write_1h = remaining.min(item.usage.cache_write);
        remaining -= item.cache_write_1h;
    }
}
