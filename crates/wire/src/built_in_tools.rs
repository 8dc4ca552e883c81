//! This module reads the calls of tools that the provider defines, such as its shell or its web
//! search, and their results.
//!
//! Each such tool has a JSON shape of its own. The protocols keep that JSON as a [`Part::Other`], so
//! that a replay can send it again unchanged, and the methods here describe it as an ordinary call.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::{Part, ToolCall, ToolResult};

/// These fields of an item say which call it is, and are not among the call's arguments.
const IDENTIFYING_FIELDS: &[&str] = &["type", "id", "call_id", "status"];

impl Part {
    /// Returns the call that this part makes, whoever defines the tool and whoever runs it.
    pub fn to_tool_call(&self) -> Option<Cow<'_, ToolCall>> {
        match self {
            Self::ToolCall(call) => Some(Cow::Borrowed(call)),
            Self::Other(item) => read_call(item).map(Cow::Owned),
            _ => None,
        }
    }

    /// Returns the result of a call that this part reports. The part of a tool that the provider
    /// ran may be both the call and its result.
    pub fn to_tool_result(&self) -> Option<Cow<'_, ToolResult>> {
        match self {
            Self::ToolResult(result) => Some(Cow::Borrowed(result)),
            Self::Other(item) => read_result(item).map(Cow::Owned),
            _ => None,
        }
    }
}

/// Returns true if `item` is the model's call of a tool that the provider defines.
pub(crate) fn is_built_in_call(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    kind.ends_with("_call") || kind.ends_with("_tool_use") || kind == "program"
}

fn read_call(item: &Value) -> Option<ToolCall> {
    if !is_built_in_call(item) {
        return None;
    }
    let kind = item["type"].as_str()?;
    let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
    Some(ToolCall {
        id: read_call_id(item),
        name: name.to_owned(),
        arguments: read_arguments(item),
    })
}

fn read_call_id(item: &Value) -> String {
    let id = ["call_id", "tool_use_id", "id"].iter().find_map(|field| item[field].as_str());
    id.unwrap_or_default().to_owned()
}

fn read_arguments(item: &Value) -> Value {
    if let Some(commands) = item["action"]["commands"].as_array() {
        let lines: Vec<&str> = commands.iter().filter_map(Value::as_str).collect();
        return json!({"command": lines.join("\n")});
    }
    for field in ["input", "arguments", "action", "operation"] {
        match &item[field] {
            Value::Null => {}
            Value::String(text) => return serde_json::from_str(text).unwrap_or(json!(text)),
            arguments => return arguments.clone(),
        }
    }

    let mut fields = item.as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| !IDENTIFYING_FIELDS.contains(&name.as_str()));
    Value::Object(fields)
}

fn read_result(item: &Value) -> Option<ToolResult> {
    let kind = item["type"].as_str()?;
    let is_result = kind.ends_with("_output") || kind.ends_with("_tool_result");
    // A call that the provider runs has no `call_id`, because no later item refers to it.
    let is_finished_call = kind.ends_with("_call") && item["call_id"].is_null();
    if !is_result && !is_finished_call {
        return None;
    }

    let output = ["output", "outputs", "content", "result", "results", "error"]
        .iter()
        .map(|field| &item[field])
        .find(|output| !output.is_null())
        .unwrap_or(&Value::Null);
    Some(ToolResult {
        call_id: read_call_id(item),
        content: read_output_text(output),
        is_error: has_failed(item, output),
    })
}

fn read_output_text(output: &Value) -> String {
    match output {
        Value::String(text) => text.clone(),
        Value::Array(pieces) => {
            let texts: Vec<String> = pieces.iter().map(read_output_text).collect();
            texts.join("\n")
        }
        // Other fields hold images and encrypted pages, which nobody can read in a transcript.
        piece => ["text", "stdout", "stderr", "logs", "url", "error_code"]
            .iter()
            .filter_map(|field| piece[field].as_str())
            .collect(),
    }
}

fn has_failed(item: &Value, output: &Value) -> Option<bool> {
    let pieces = output.as_array().into_iter().flatten();
    let outcomes: Vec<&Value> = pieces.filter_map(|piece| piece.get("outcome")).collect();
    if !outcomes.is_empty() {
        return Some(outcomes.iter().any(|outcome| outcome["exit_code"] != 0));
    }
    if item["is_error"] == true || !item["error"].is_null() || !output["error_code"].is_null() {
        return Some(true);
    }
    match item["status"].as_str() {
        Some("failed") => Some(true),
        // The status of a local shell's output says that it was delivered, and not how it ended.
        Some("completed") if item["type"] != "local_shell_call_output" => Some(false),
        _ if item["tool_use_id"].is_string() => Some(false),
        _ => None,
    }
}
