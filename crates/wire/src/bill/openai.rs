//! This module decodes the `usage` object of OpenAI's two protocols, of the servers that imitate
//! them, and of Codex's logs. They use different names for the same counts.

use serde_json::Value;

use super::count::find_count;
use super::item::{Bill, BillItem};
use crate::Usage;

const INPUT: &[&str] = &["/prompt_tokens", "/input_tokens"];
const OUTPUT: &[&str] = &["/completion_tokens", "/output_tokens"];
const CACHE_READ: &[&str] = &[
    "/prompt_tokens_details/cached_tokens",
    "/input_tokens_details/cached_tokens",
    "/prompt_cache_hit_tokens",
    "/cached_tokens",
    "/cached_input_tokens",
    "/cache_read_input_tokens",
];
const CACHE_WRITE: &[&str] = &[
    "/prompt_tokens_details/cache_write_tokens",
    "/input_tokens_details/cache_write_tokens",
    "/cache_write_input_tokens",
    "/cache_creation_input_tokens",
];
const CACHE_WRITE_12H: &[&str] = &[
    "/prompt_tokens_details/cache_write_tokens_details/ttl_12h_tokens",
    "/input_tokens_details/cache_write_tokens_details/ttl_12h_tokens",
];
/// A gateway that serves Claude in OpenAI's protocol passes this count on.
const CACHE_WRITE_1H: &[&str] = &[
    "/prompt_tokens_details/cache_creation_token_details/ephemeral_1h_input_tokens",
    "/cache_creation/ephemeral_1h_input_tokens",
];
const USUAL_SERVICE_TIERS: &[&str] = &["", "auto", "default", "standard"];

impl Bill {
    /// Decodes a `usage` object in OpenAI's style, whose input includes the cache's reads and writes.
    /// Returns `None` if it lacks a count or reports no input.
    pub fn from_openai_usage(usage: &Value) -> Option<Self> {
        Self::decode_openai_counts(usage)?.unless_uncounted()
    }

    /// Decodes the counts as they are, even if they report no input.
    pub(crate) fn decode_openai_counts(usage: &Value) -> Option<Self> {
        let mut input = find_count(usage, INPUT)?;
        let output = find_count(usage, OUTPUT)?;
        let cache_read = find_count(usage, CACHE_READ).unwrap_or(0);
        let cache_write = find_count(usage, CACHE_WRITE).unwrap_or(0);

        // Some servers leave tokens out of both counts, and only the total shows them. They are the
        // cached tokens if they match those exactly, and otherwise they are reasoning.
        let total = find_count(usage, &["/total_tokens"]).unwrap_or(0);
        let mut unlisted = total.saturating_sub(input).saturating_sub(output);
        if unlisted == cache_read.saturating_add(cache_write) {
            input += std::mem::take(&mut unlisted);
        }

        let cache_read = cache_read.min(input);
        let cache_write = cache_write.min(input - cache_read);
        let cache_write_12h = find_count(usage, CACHE_WRITE_12H).unwrap_or(0).min(cache_write);
        let cache_write_1h = find_count(usage, CACHE_WRITE_1H).unwrap_or(0);
        let item = BillItem {
            cache_write_12h,
            cache_write_1h: cache_write_1h.min(cache_write - cache_write_12h),
            web_searches: find_count(usage, &["/server_tool_use/web_search_requests"]).unwrap_or(0),
            ..BillItem::new(Usage {
                uncached_input: input - cache_read - cache_write,
                cache_read,
                cache_write,
                output: output + unlisted,
            })
        };
        Some(item.into())
    }

    /// Decodes the bill of a whole reply in either of OpenAI's protocols.
    pub(crate) fn from_openai_reply(reply: &Value) -> Option<Self> {
        let mut bill = Self::from_openai_usage(&reply["usage"])?;
        let tier =
            reply["service_tier"].as_str().filter(|tier| !USUAL_SERVICE_TIERS.contains(tier));
        let output_items = reply["output"].as_array().into_iter().flatten();
        let searches = output_items.filter(|item| Self::is_billed_web_search(item)).count() as u64;

        for item in &mut bill.items {
            item.service_tier = tier.map(String::from);
            item.web_searches = item.web_searches.max(searches);
        }
        Some(bill)
    }

    /// Returns true if an output item of the Responses protocol is a web search that has a fee.
    /// Opening a page, or looking for text in it, has none.
    pub fn is_billed_web_search(item: &Value) -> bool {
        let action = item["action"]["type"].as_str().unwrap_or("search");
        item["type"] == "web_search_call" && action == "search" && item["status"] != "failed"
    }
}
