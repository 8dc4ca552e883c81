//! This module reads the few facts that tests need from a request to the mock provider.

use serde_json::Value;

/// A protocol that the mock provider speaks.
#[derive(Debug, Clone, Copy)]
pub(crate) enum MockProtocol {
    AnthropicMessages,
    OpenaiChat,
    OpenaiResponses,
}

impl MockProtocol {
    /// Returns the protocol's name in `canarygrid.yaml`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::AnthropicMessages => "anthropic-messages",
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
        }
    }

    /// Returns the protocol whose model calls go to `path`, if there is one.
    pub(super) fn from_path(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Self::AnthropicMessages),
            "/v1/chat/completions" => Some(Self::OpenaiChat),
            "/v1/responses" => Some(Self::OpenaiResponses),
            _ => None,
        }
    }
}

/// A model call that the mock provider has received.
pub(crate) struct MockRequest {
    pub(super) protocol: MockProtocol,
    pub(super) body: Value,
    /// Requests are counted from 1. The number makes the IDs in each reply unique.
    pub(crate) number: usize,
}

impl MockRequest {
    /// Returns whether the model may call any tool. A harness's side calls offer none.
    pub(crate) fn offers_tools(&self) -> bool {
        !items(&self.body["tools"]).is_empty()
    }

    /// Returns the name of each tool on offer. A provider's own tool may have only a type.
    pub(crate) fn tool_names(&self) -> Vec<String> {
        let tools = items(&self.body["tools"]).iter();
        tools
            .filter_map(|tool| tool["name"].as_str().or(tool["type"].as_str()))
            .map(String::from)
            .collect()
    }

    /// Returns how many results of tool calls the conversation holds.
    pub(crate) fn count_tool_results(&self) -> usize {
        let messages = self.messages().iter();
        match self.protocol {
            MockProtocol::AnthropicMessages => messages
                .flat_map(|message| items(&message["content"]))
                .filter(|block| block["type"] == "tool_result")
                .count(),
            MockProtocol::OpenaiChat => {
                messages.filter(|message| message["role"] == "tool").count()
            }
            MockProtocol::OpenaiResponses => messages
                .filter_map(|item| item["type"].as_str())
                .filter(|kind| matches!(*kind, "function_call_output" | "custom_tool_call_output"))
                .count(),
        }
    }

    /// Returns how many messages have the given role.
    pub(crate) fn count_messages_from(&self, role: &str) -> usize {
        self.messages().iter().filter(|message| message["role"] == role).count()
    }

    /// Returns the text of the first message that has the given role.
    pub(crate) fn first_text_from(&self, role: &str) -> String {
        let message = self.messages().iter().find(|message| message["role"] == role).unwrap();
        match &message["content"] {
            Value::String(text) => text.clone(),
            blocks => items(blocks).iter().filter_map(|block| block["text"].as_str()).collect(),
        }
    }

    pub(super) fn wants_stream(&self) -> bool {
        self.body["stream"] == true
    }

    fn messages(&self) -> &[Value] {
        match self.protocol {
            MockProtocol::OpenaiResponses => items(&self.body["input"]),
            _ => items(&self.body["messages"]),
        }
    }
}

/// Returns the items of a JSON array, or nothing for any other value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
