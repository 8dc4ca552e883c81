//! This module rescues a Claude Code event that cannot be parsed whole.
//!
//! An event also carries raw copies of tool output, which the reader never uses. Such a copy may be
//! valid JSON that a [`Value`] cannot hold: a string with half of a UTF-16 surrogate pair, a huge
//! number, or very deep nesting. Serde skips unknown fields without decoding them, so the structs
//! here, which list only the fields that the reader uses, can still be parsed.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// These are the fields of an event that the reader uses.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct UsedEventFields {
    r#type: Value,
    subtype: Value,
    timestamp: Value,
    timestamp_ms: Value,
    version: Value,
    claude_code_version: Value,
    model: Value,
    #[serde(rename = "sessionId")]
    session_id_in_file: Value,
    #[serde(rename = "session_id")]
    session_id_in_stream: Value,
    #[serde(rename = "isSidechain")]
    is_sidechain: Value,
    #[serde(rename = "agentId")]
    agent_id: Value,
    #[serde(rename = "forkedFrom")]
    forked_from: Value,
    parent_tool_use_id: Value,
    message: Option<UsedMessageFields>,
    duration_ms: Value,
    usage: Value,
    #[serde(rename = "modelUsage")]
    model_usage: Value,
}

/// These are the fields of a message that the reader uses.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct UsedMessageFields {
    id: Value,
    model: Value,
    content: Value,
    /// A stop reason of null means something else than a missing one, so the two are kept apart.
    #[serde(deserialize_with = "wrap_in_some", skip_serializing_if = "Option::is_none")]
    stop_reason: Option<Value>,
    usage: Value,
}

/// Returns the event on `line` with only the fields that the reader uses, or `None` if the line is
/// damaged or the problem is in one of those fields.
pub(super) fn parse_used_fields(line: &str) -> Option<Value> {
    // Serde would also fill a struct from an array, by position.
    if !line.starts_with('{') {
        return None;
    }
    let fields: UsedEventFields = serde_json::from_str(line).ok()?;
    serde_json::to_value(fields).ok()
}

fn wrap_in_some<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
