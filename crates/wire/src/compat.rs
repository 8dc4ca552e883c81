//! This module keeps earlier names of public items, so that programs written against them still build.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use crate::CallFault as Fault;
pub use crate::UsageSource as Source;
use crate::{Call, ModelAction, ModelEndpoint, ModelProtocol, Reply, Request};

/// These are the protocols of the first release. [`ModelProtocol`] has them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// This is Anthropic's Messages API.
    AnthropicMessages,
    /// This is OpenAI's Chat Completions API.
    OpenaiChat,
    /// This is OpenAI's Responses API.
    OpenaiResponses,
}

impl From<Protocol> for ModelProtocol {
    fn from(protocol: Protocol) -> Self {
        match protocol {
            Protocol::AnthropicMessages => Self::AnthropicMessages,
            Protocol::OpenaiChat => Self::OpenaiChat,
            Protocol::OpenaiResponses => Self::OpenaiResponses,
        }
    }
}

impl Protocol {
    /// This array lists the protocols of the first release.
    pub const ALL: [Self; 3] = [Self::AnthropicMessages, Self::OpenaiChat, Self::OpenaiResponses];

    /// Returns the same protocol, or `None` if the first release did not have it.
    pub fn of(protocol: ModelProtocol) -> Option<Self> {
        Self::ALL.into_iter().find(|released| ModelProtocol::from(*released) == protocol)
    }

    /// See [`ModelProtocol::vendor`].
    pub fn vendor(self) -> &'static str {
        ModelProtocol::from(self).vendor()
    }

    /// See [`ModelProtocol::read_request`].
    pub fn read_request(self, body: &Value) -> Request {
        ModelProtocol::from(self).read_request(body)
    }

    /// See [`ModelProtocol::read_reply`].
    pub fn read_reply(self, body: &str) -> Reply {
        ModelProtocol::from(self).read_reply(body)
    }

    /// See [`ModelProtocol::write_reply`].
    pub fn write_reply(self, request: &Request, reply: &Reply, serial: usize) -> String {
        ModelProtocol::from(self).write_reply(request, reply, serial)
    }

    /// See [`ModelProtocol::write_question`].
    pub fn write_question(
        self,
        model: &str,
        instructions: &str,
        question: &str,
    ) -> (&'static str, Value) {
        let protocol = ModelProtocol::from(self);
        let (_, body) = protocol.write_question(model, instructions, question);
        (protocol.vendor_api().completion_path, body)
    }

    /// See [`ModelProtocol::write_error`].
    pub fn write_error(kind: &str, message: &str) -> String {
        ModelProtocol::write_error(kind, message)
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        ModelProtocol::from(*self).fmt(formatter)
    }
}

/// These are the endpoints of the first release. [`ModelEndpoint`] has them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    /// The request asks a model for a reply, in this protocol.
    Completion(Protocol),
    /// The request asks how many tokens a conversation holds.
    CountTokens,
    /// The request asks for the list of models.
    Models,
}

impl Endpoint {
    /// See [`ModelEndpoint::find`].
    pub fn of(method: &str, target: &str) -> Option<Self> {
        let endpoint = ModelEndpoint::find(method, target)?;
        match endpoint.action {
            ModelAction::Reply => Protocol::of(endpoint.protocol).map(Self::Completion),
            ModelAction::CountTokens => Some(Self::CountTokens),
            ModelAction::ListModels => Some(Self::Models),
            ModelAction::DescribeModel => None,
        }
    }
}

impl Call {
    /// See [`Self::model_protocol`].
    pub fn protocol(&self) -> Option<Protocol> {
        Protocol::of(self.model_protocol()?)
    }
}
