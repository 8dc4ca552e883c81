//! This module holds what OpenAI's Chat Completions and Responses protocols have in common.

use serde_json::Value;

use super::json::read_array;
use crate::platform::vendor_api::Vendor;
use crate::{Part, Usage};

/// OpenAI serves both protocols from one host, with one key.
pub(super) const OPENAI: Vendor = Vendor {
    name: "openai",
    base_url: "https://api.openai.com",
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

/// Reads OpenAI's token counts, in which the input includes the cached tokens of `input_details`.
pub(super) fn read_counts(input: &Value, input_details: &Value, output: &Value) -> Option<Usage> {
    let input = input.as_u64()?;
    let output = output.as_u64()?;
    let cache_read = input_details["cached_tokens"].as_u64().unwrap_or(0).min(input);
    Some(Usage { uncached_input: input - cache_read, cache_read, cache_write: 0, output })
}
