//! Requests and replies in one shape, whichever protocol carried them.

use serde_json::Value;

use crate::Usage;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub model: String,
    pub stream: bool,
    /// Whether the reply is expected to carry usage. A Chat Completions stream has to ask.
    pub wants_usage: bool,
    /// The system prompt comes first, as a message with [`Role::System`].
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    System,
    /// Also tool results, and any role that we do not know.
    User,
    Assistant,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    Thinking {
        text: String,
        signature: String,
    },
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    /// Images, and whatever a later protocol version adds.
    Other(Value),
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    pub call_id: String,
    pub content: String,
    /// `None` where the protocol has no way to say.
    pub is_error: Option<bool>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    pub parts: Vec<Part>,
    pub usage: Option<Usage>,
    /// False when the stream ended early or with an error event.
    pub complete: bool,
}

impl Role {
    pub(crate) fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("system" | "developer") => Self::System,
            Some("assistant") => Self::Assistant,
            _ => Self::User,
        }
    }
}

impl Request {
    pub fn messages_from(&self, role: Role) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.role == role)
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.messages.iter().flat_map(|message| &message.parts)
    }

    pub fn tool_results(&self) -> impl DoubleEndedIterator<Item = &ToolResult> {
        self.parts().filter_map(|part| match part {
            Part::ToolResult(result) => Some(result),
            _ => None,
        })
    }

    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

impl Message {
    pub fn text(&self) -> String {
        text_of(&self.parts)
    }
}

impl Reply {
    pub fn of(parts: Vec<Part>) -> Self {
        Self { parts, usage: None, complete: true }
    }

    pub fn saying(text: impl Into<String>) -> Self {
        Self::of(vec![Part::Text(text.into())])
    }

    pub fn text(&self) -> String {
        text_of(&self.parts)
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall(call) => Some(call),
            _ => None,
        })
    }
}

pub(crate) fn text_of(parts: &[Part]) -> String {
    let texts: Vec<&str> = parts
        .iter()
        .filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        })
        .collect();
    texts.join("\n")
}

/// Harnesses and providers leave fields out freely, so a missing string is an empty one.
pub(crate) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A model can write arguments that are not JSON; those are kept as the text it wrote.
pub(crate) fn arguments_from(text: String) -> Value {
    if text.trim().is_empty() {
        return Value::Object(serde_json::Map::new());
    }
    serde_json::from_str(&text).unwrap_or(Value::String(text))
}
