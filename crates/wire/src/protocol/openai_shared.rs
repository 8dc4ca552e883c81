//! This module holds what OpenAI's Chat Completions and Responses protocols have in common.

use serde_json::{Value, json};

use super::json::read_array;
use super::vendor_api::Vendor;
use crate::{Bill, Part, Usage};

/// OpenAI serves both protocols from one host, with one key.
pub(super) const OPENAI: Vendor = Vendor {
    name: "openai",
    base_url: "https://api.openai.com",
    version_prefix: "/v1",
    base_url_includes_version: true,
    key_header: "authorization",
    key_prefix: "Bearer ",
};

/// Reads content, which is either a string or a list of pieces such as text and images.
pub(super) fn read_content(content: &Value) -> Vec<Part> {
    match content {
        Value::String(text) => vec![Part::Text(text.clone())],
        pieces => read_array(pieces).iter().map(read_piece).collect(),
    }
}

fn read_piece(piece: &Value) -> Part {
    match piece["text"].as_str() {
        Some(text) => Part::Text(text.to_owned()),
        None => Part::Other(piece.clone()),
    }
}

/// Reads the token counts in a `usage` object.
pub(super) fn read_usage(usage: &Value) -> Option<Usage> {
    Bill::decode_openai_counts(usage).map(|bill| bill.usage())
}

/// Writes the object that says how much of the input was cached.
pub(super) fn write_input_details(usage: Usage) -> Value {
    let mut details = json!({"cached_tokens": usage.cache_read});
    if usage.cache_write > 0 {
        details["cache_write_tokens"] = json!(usage.cache_write);
    }
    details
}
