//! This module describes the requests that the gateway serves, and reads the vendors' own paths.

use serde_json::Value;

use super::name::Platform;
use super::path_segment::decode_segment;
use crate::ModelProtocol;

/// A model endpoint is a kind of request that the gateway serves, with all that its path says.
///
/// The gateway never adds a provider's credentials to any other request.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelEndpoint {
    /// The bodies follow this protocol. Lists of models are taken to be in Chat Completions.
    pub protocol: ModelProtocol,
    /// This is set if only this platform has the path.
    pub platform: Option<Platform>,
    /// This says what the request asks for.
    pub action: ModelAction,
    /// This is set if the path names a model.
    pub model: Option<String>,
    /// This is set if the path says whether the reply is a stream.
    pub(super) stream: Option<bool>,
    /// This is the path below the API's version, on a platform that has the vendor's own paths.
    pub(super) vendor_path: String,
}

/// This says what a request asks of a provider.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ModelAction {
    /// The request asks a model for a reply, which is billed. The other actions cost nothing.
    Reply,
    /// The request asks how many tokens a conversation holds.
    CountTokens,
    /// The request asks for the list of models.
    ListModels,
    /// The request asks for the facts about one model.
    DescribeModel,
}

impl ModelEndpoint {
    /// Copies into `body` what the path says, so that a body alone describes its request.
    pub fn complete_body(&self, body: &mut Value) {
        let Some(fields) = body.as_object_mut() else { return };
        if let Some(model) = &self.model {
            fields.insert("model".to_owned(), model.as_str().into());
        }
        if let Some(stream) = self.stream {
            fields.insert("stream".to_owned(), stream.into());
        }
    }

    /// Returns whether the request asks the provider to compact a conversation in its own format.
    pub(crate) fn is_compaction(&self) -> bool {
        self.vendor_path == "/responses/compact"
    }

    /// Returns the endpoint of a vendor's own API at `path`, which is below the API's version.
    pub fn find_below_version(method: &str, path: &str) -> Option<Self> {
        use ModelProtocol::{AnthropicMessages, OpenaiChat, OpenaiResponses};

        let (protocol, action) = match (method, path) {
            ("POST", "/messages") => (AnthropicMessages, ModelAction::Reply),
            ("POST", "/messages/count_tokens") => (AnthropicMessages, ModelAction::CountTokens),
            ("POST", "/chat/completions") => (OpenaiChat, ModelAction::Reply),
            ("POST", "/responses" | "/responses/compact") => (OpenaiResponses, ModelAction::Reply),
            _ => {
                let endpoint = Self::find_below_models(method, path)?;
                let protocol = if method == "GET" { OpenaiChat } else { endpoint.protocol };
                return Some(Self { protocol, ..endpoint });
            }
        };
        Some(Self::new(protocol, action, path))
    }

    pub(super) fn new(protocol: ModelProtocol, action: ModelAction, vendor_path: &str) -> Self {
        let vendor_path = vendor_path.to_owned();
        Self { protocol, platform: None, action, model: None, stream: None, vendor_path }
    }

    /// Gemini has all its endpoints below `/models`. The other protocols only describe models there.
    pub(super) fn find_below_models(method: &str, path: &str) -> Option<Self> {
        let build = |action| Self::new(ModelProtocol::Gemini, action, path);
        if (method, path) == ("GET", "/models") {
            return Some(build(ModelAction::ListModels));
        }

        let rest = path.strip_prefix("/models/")?;
        let (model, action, stream) = match (method, rest.rsplit_once(':')) {
            ("GET", _) => (rest, ModelAction::DescribeModel, None),
            ("POST", Some((model, "generateContent"))) => (model, ModelAction::Reply, Some(false)),
            ("POST", Some((model, "streamGenerateContent"))) => {
                (model, ModelAction::Reply, Some(true))
            }
            ("POST", Some((model, "countTokens"))) => (model, ModelAction::CountTokens, None),
            _ => return None,
        };
        Some(Self { model: Some(decode_segment(model)?), stream, ..build(action) })
    }
}
