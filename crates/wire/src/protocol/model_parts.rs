//! This module writes and reads the parts of a message whose shape depends on the protocol or on the tool.
//!
//! The Responses protocol has items that [`Part`] has no variant for. They are written as
//! [`Part::Other`], which its codec sends unchanged.

use serde_json::{Value, json};

use super::json::read_array;
use crate::{ModelProtocol, OfferedTool, Part, ToolCall};

/// The Responses protocol defines a tool search of this type, whose calls are items of their own.
const TOOL_SEARCH: &str = "tool_search";

impl ModelProtocol {
    /// Returns the part that holds a model's reasoning, or `None` if the protocol has no such part.
    pub fn write_thinking(self, text: &str, signature: &str) -> Option<Part> {
        match self {
            Self::AnthropicMessages | Self::Gemini => {
                Some(Part::Thinking { text: text.to_owned(), signature: signature.to_owned() })
            }
            Self::OpenaiResponses => Some(Part::Other(json!({
                "type": "reasoning",
                "id": format!("rs_{signature:.48}"),
                "summary": [{"type": "summary_text", "text": text}],
                "encrypted_content": signature,
            }))),
            Self::OpenaiChat => None,
        }
    }

    /// Returns the part that calls `tool`. A string of `arguments` is free text.
    pub fn write_call(self, tool: &OfferedTool, id: String, arguments: Value) -> Part {
        if self == Self::OpenaiResponses && tool.full_name() == TOOL_SEARCH {
            return Part::Other(json!({
                "type": "tool_search_call",
                "call_id": id,
                "status": "completed",
                "execution": "client",
                "arguments": arguments,
            }));
        }
        let Some(namespace) = &tool.namespace else {
            return Part::ToolCall(ToolCall { id, name: tool.name.clone(), arguments });
        };

        let (kind, field, text) = match arguments {
            Value::String(free_text) => ("custom_tool_call", "input", free_text),
            arguments => ("function_call", "arguments", arguments.to_string()),
        };
        Part::Other(json!({
            "type": kind,
            "call_id": id,
            "namespace": namespace,
            "name": tool.name,
            field: text,
        }))
    }
}

impl Part {
    /// Returns the pieces of a message that an agent has sent to one of its own subagents. In the
    /// Responses protocol, agents are named like paths, and such a message is an item of its own.
    pub fn to_subagent_task(&self) -> Option<Vec<&str>> {
        let Self::Other(item) = self else { return None };
        let below_author = item["recipient"].as_str()?.strip_prefix(item["author"].as_str()?)?;
        if item["type"] != "agent_message" || !below_author.starts_with('/') {
            return None;
        }
        let pieces = read_array(&item["content"]).iter();
        let texts = pieces.filter_map(|piece| piece.get("text").or(piece.get("encrypted_content")));
        Some(texts.filter_map(Value::as_str).collect())
    }

    /// Returns the text and the signature of a model's reasoning, in whichever protocol.
    pub fn to_thinking(&self) -> Option<(&str, &str)> {
        match self {
            Self::Thinking { text, signature } => Some((text, signature)),
            Self::Other(item) if item["type"] == "reasoning" => Some((
                item["summary"][0]["text"].as_str().unwrap_or_default(),
                item["encrypted_content"].as_str().unwrap_or_default(),
            )),
            _ => None,
        }
    }
}
