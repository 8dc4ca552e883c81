//! This module defines requests and replies in a form that is the same for every protocol.
//!
//! Each protocol converts its JSON to and from these types, so no other code has to know that JSON.

use serde_json::Value;

use crate::Usage;

/// A request asks a model for the next message of a conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    /// This is the model's name, as the harness wrote it.
    pub model: String,
    /// This is true if the reply is to be a stream of events, and false for one JSON document.
    pub stream: bool,
    /// This is true if the reply should report usage. A Chat Completions stream has to ask for it.
    pub wants_usage: bool,
    /// This is the conversation so far. The system prompt comes first, with [`Role::System`].
    pub messages: Vec<Message>,
    /// The model may call these tools.
    pub tools: Vec<Tool>,
}

impl Request {
    /// Returns the messages that have the given role, in order.
    pub fn messages_from(&self, role: Role) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.role == role)
    }

    /// Returns the parts of all messages, in order.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.messages.iter().flat_map(|message| &message.parts)
    }

    /// Returns the tool results in all messages, in order.
    pub fn tool_results(&self) -> impl DoubleEndedIterator<Item = &ToolResult> {
        self.parts().filter_map(|part| match part {
            Part::ToolResult(result) => Some(result),
            _ => None,
        })
    }

    /// Returns the tool with this name, if the request offers it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

/// A message is one entry in a conversation.
#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    /// This says who the message is from.
    pub role: Role,
    /// This is the message's content, in order.
    pub parts: Vec<Part>,
}

impl Message {
    /// Returns the message's text parts, joined by line breaks.
    pub fn text(&self) -> String {
        join_text_parts(&self.parts)
    }
}

/// A role says who a message is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The message holds the harness's instructions to the model.
    System,
    /// The message is from the user, holds tool results, or has a role that we do not know.
    User,
    /// The message is from the model.
    Assistant,
}

/// A part is one piece of the content of a message or a reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// The part is plain text.
    Text(String),
    /// The part is the model's reasoning.
    Thinking {
        /// This is the text of the reasoning.
        text: String,
        /// The provider uses this to verify the reasoning when the harness sends it back.
        signature: String,
    },
    /// The model calls a tool.
    ToolCall(ToolCall),
    /// The harness reports what a tool returned.
    ToolResult(ToolResult),
    /// The part is an image, or anything that a later version of a protocol adds.
    Other(Value),
}

/// A tool call is the model's request that the harness run a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolCall {
    /// The tool's result refers to the call by this id.
    pub id: String,
    /// This is the name of the tool.
    pub name: String,
    /// The arguments are a JSON object, or a string if the model wrote free text or broken JSON.
    pub arguments: Value,
}

/// A tool result is what the harness tells the model after it has run a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    /// This is the id of the [`ToolCall`] that the result answers.
    pub call_id: String,
    /// This is the text of the result.
    pub content: String,
    /// This says whether the tool failed. It is `None` if the protocol has no way to say.
    pub is_error: Option<bool>,
}

/// A tool is an action that the harness offers to the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Tool {
    /// The model calls the tool by this name.
    pub name: String,
    /// This tells the model what the tool does.
    pub description: String,
    /// This describes the tool's arguments, usually as a JSON Schema.
    pub schema: Value,
}

/// A reply is the model's answer to a [`Request`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reply {
    /// This is the reply's content, in order.
    pub parts: Vec<Part>,
    /// These are the reply's own token counts, if it reported any. Its [`Bill`](crate::Bill) also
    /// has the calls that the provider made on the side.
    pub usage: Option<Usage>,
    /// This is false if the stream ended early or with an error event.
    pub complete: bool,
}

impl Reply {
    /// Creates a complete reply that holds `parts` and reports no usage.
    pub fn of(parts: Vec<Part>) -> Self {
        Self { parts, usage: None, complete: true }
    }

    /// Creates a complete reply that holds only `text` and reports no usage.
    pub fn saying(text: impl Into<String>) -> Self {
        Self::of(vec![Part::Text(text.into())])
    }

    /// Returns the reply's text parts, joined by line breaks.
    pub fn text(&self) -> String {
        join_text_parts(&self.parts)
    }

    /// Returns the tool calls in the reply, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::ToolCall(call) => Some(call),
            _ => None,
        })
    }

    /// Returns whether the reply calls at least one tool.
    pub(crate) fn has_tool_calls(&self) -> bool {
        self.tool_calls().next().is_some()
    }
}

/// Joins the text parts with line breaks, and ignores all other parts.
pub(crate) fn join_text_parts(parts: &[Part]) -> String {
    let mut texts = Vec::new();
    for part in parts {
        if let Part::Text(text) = part {
            texts.push(text.as_str());
        }
    }
    texts.join("\n")
}
