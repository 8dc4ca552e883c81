//! This module describes what the mock provider answers, in a form that suits every protocol.

use serde_json::{Value, json};

use super::fault::MockFault;
use super::request::MockRequest;
use crate::support::http::HttpResponse;

/// One reply of the model.
#[derive(Clone)]
pub(crate) struct MockReply {
    pub(super) content: ReplyContent,
    pub(super) usage: MockUsage,
    /// If this is set, the reply is not served whole.
    pub(super) fault: Option<MockFault>,
}

/// What the model says or does in a reply.
#[derive(Clone)]
pub(super) enum ReplyContent {
    Text(String),
    /// `input` is an object. In the Responses protocol it may be a string, for a custom tool.
    ToolCall {
        name: String,
        input: Value,
    },
}

/// The tokens that the mock provider reports for a reply.
#[derive(Clone, Copy)]
pub(crate) struct MockUsage {
    pub(crate) uncached_input: u64,
    pub(crate) cached_input: u64,
    pub(crate) output: u64,
}

impl MockUsage {
    /// No estimate would arrive at these numbers, so finding them proves that they were read.
    pub(crate) const DEFAULT: Self = Self { uncached_input: 6, cached_input: 41_200, output: 301 };

    /// Returns all input tokens, cached or not.
    pub(crate) const fn input(self) -> u64 {
        self.uncached_input + self.cached_input
    }

    /// Returns the input and output tokens together.
    pub(crate) const fn total(self) -> u64 {
        self.input() + self.output
    }
}

impl MockReply {
    /// Creates a reply that ends the model's turn with `text`.
    pub(crate) fn text(text: &str) -> Self {
        Self {
            content: ReplyContent::Text(text.to_owned()),
            usage: MockUsage::DEFAULT,
            fault: None,
        }
    }

    /// Creates a reply that calls a tool.
    pub(crate) fn tool_call(name: &str, input: Value) -> Self {
        let content = ReplyContent::ToolCall { name: name.to_owned(), input };
        Self { content, usage: MockUsage::DEFAULT, fault: None }
    }

    /// Creates a reply that calls the stock agent's shell tool.
    pub(crate) fn bash(command: &str) -> Self {
        Self::tool_call("bash", json!({"command": command}))
    }

    /// Returns the first of `tool_calls` whose result `request` does not hold yet.
    /// After the last one, and for a side call, it returns the text "Done.".
    pub(crate) fn next_of(tool_calls: &[Self], request: &MockRequest) -> Self {
        match tool_calls.get(request.count_tool_results()) {
            Some(call) if request.offers_tools() => call.clone(),
            _ => Self::text("Done."),
        }
    }

    /// Makes the provider fail in place of serving the reply.
    pub(crate) fn with_fault(self, fault: MockFault) -> Self {
        Self { fault: Some(fault), ..self }
    }

    /// Replaces the usage that the reply reports.
    pub(crate) fn with_usage(self, usage: MockUsage) -> Self {
        Self { usage, ..self }
    }
}

/// Splits `text` in two, so that whoever reads a stream has to join its pieces.
pub(super) fn split_in_two(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

/// Builds a stream of server-sent events, each of which is named after its `type` field.
pub(super) fn build_event_stream(events: &[Value]) -> HttpResponse {
    let mut stream = String::new();
    for event in events {
        stream += &format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    }
    HttpResponse::new("text/event-stream", stream)
}
