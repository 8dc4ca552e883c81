//! This module reads the JSON fields that several protocols have in common.
//!
//! Harnesses and providers leave fields out freely, so a missing field is read as an empty one.

use serde_json::{Map, Value};

use crate::Role;

/// Returns the string in `value`, or an empty string if it holds none.
pub(crate) fn read_string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Returns the items of `value`, or no items if it is not an array.
pub(crate) fn read_array(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// Returns the role that `name` stands for. Any role that we do not know counts as the user.
pub(super) fn read_role(name: &Value) -> Role {
    match name.as_str() {
        Some("system" | "developer") => Role::System,
        Some("assistant") => Role::Assistant,
        _ => Role::User,
    }
}

/// Parses the arguments of a tool call.
///
/// A model can write arguments that are not JSON. Those are returned as the text that it wrote.
pub(super) fn parse_arguments(text: String) -> Value {
    if text.trim().is_empty() {
        return Value::Object(Map::new());
    }
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}
