//! The one place that chooses between protocols.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Reply, Request, anthropic, event_stream, openai_chat, openai_responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    AnthropicMessages,
    OpenaiChat,
    OpenaiResponses,
}

/// The requests that the gateway serves. A key is never lent to any other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    Completion(Protocol),
    CountTokens,
    Models,
}

impl Endpoint {
    /// `target` is a path with an optional query.
    pub fn of(method: &str, target: &str) -> Option<Self> {
        let path = target.split_once('?').map_or(target, |(path, _query)| path);
        match (method, path) {
            ("POST", "/v1/messages") => Some(Self::Completion(Protocol::AnthropicMessages)),
            ("POST", "/v1/chat/completions") => Some(Self::Completion(Protocol::OpenaiChat)),
            ("POST", "/v1/responses") => Some(Self::Completion(Protocol::OpenaiResponses)),
            ("POST", "/v1/messages/count_tokens") => Some(Self::CountTokens),
            ("GET", "/v1/models") => Some(Self::Models),
            _ => None,
        }
    }
}

impl Protocol {
    pub const ALL: [Self; 3] = [Self::AnthropicMessages, Self::OpenaiChat, Self::OpenaiResponses];

    /// Who defined the protocol, as client libraries spell it in `vendor/model`.
    pub fn vendor(self) -> &'static str {
        match self {
            Self::AnthropicMessages => "anthropic",
            Self::OpenaiChat | Self::OpenaiResponses => "openai",
        }
    }

    /// Never fails: a field that we do not know is no reason to stop a harness.
    pub fn read_request(self, body: &Value) -> Request {
        match self {
            Self::AnthropicMessages => anthropic::read_request(body),
            Self::OpenaiChat => openai_chat::read_request(body),
            Self::OpenaiResponses => openai_responses::read_request(body),
        }
    }

    /// Reads a response body, which is either one JSON document or an event stream.
    pub fn read_reply(self, body: &str) -> Reply {
        match (self, serde_json::from_str::<Value>(body)) {
            (Self::AnthropicMessages, Ok(document)) => anthropic::read_document(&document),
            (Self::OpenaiChat, Ok(document)) => openai_chat::read_document(&document),
            (Self::AnthropicMessages, Err(_)) => anthropic::read_events(events(body)),
            (Self::OpenaiChat, Err(_)) => openai_chat::read_events(events(body)),
            (Self::OpenaiResponses, Ok(document)) => openai_responses::read_document(&document),
            (Self::OpenaiResponses, Err(_)) => openai_responses::read_events(events(body)),
        }
    }

    /// Writes a response body in the form that `request` asked for.
    pub fn write_reply(self, request: &Request, reply: &Reply, serial: usize) -> String {
        match (self, request.stream) {
            (Self::AnthropicMessages, false) => {
                anthropic::document(request, reply, serial).to_string()
            }
            (Self::AnthropicMessages, true) => anthropic::event_stream(request, reply, serial),
            (Self::OpenaiChat, false) => openai_chat::document(request, reply, serial).to_string(),
            (Self::OpenaiChat, true) => openai_chat::event_stream(request, reply, serial),
            (Self::OpenaiResponses, false) => {
                openai_responses::document(request, reply, serial).to_string()
            }
            (Self::OpenaiResponses, true) => openai_responses::event_stream(request, reply, serial),
        }
    }

    /// The path below `/v1`, and the body, of a request that puts one question to a model.
    pub fn write_question(
        self,
        model: &str,
        instructions: &str,
        question: &str,
    ) -> (&'static str, Value) {
        let asked = json!({"role": "user", "content": question});
        match self {
            Self::AnthropicMessages => (
                "/messages",
                json!({"model": model, "max_tokens": 2048, "system": instructions, "messages": [asked]}),
            ),
            Self::OpenaiChat => (
                "/chat/completions",
                json!({"model": model, "messages": [{"role": "system", "content": instructions}, asked]}),
            ),
            Self::OpenaiResponses => (
                "/responses",
                json!({"model": model, "instructions": instructions, "input": [asked]}),
            ),
        }
    }

    /// An error body that clients of any protocol can read.
    pub fn write_error(kind: &str, message: &str) -> String {
        json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()
    }
}

fn events(body: &str) -> impl Iterator<Item = Value> {
    event_stream::payloads(body).into_iter().filter_map(|data| serde_json::from_str(&data).ok())
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::AnthropicMessages => "anthropic-messages",
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
        })
    }
}
