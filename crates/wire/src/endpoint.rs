//! This module recognizes the requests that the gateway serves, by their method and path.

use crate::model_api::strip_query;
use crate::{ModelApi, Protocol};

/// An endpoint is a kind of request that the gateway serves.
///
/// The gateway never adds a provider's key to any other request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    /// The request asks a model for a reply, in this protocol.
    Completion(Protocol),
    /// The request asks how many tokens a request in Anthropic's Messages protocol holds.
    CountTokens,
    /// The request asks for the list of models.
    Models,
}

impl Endpoint {
    /// Returns the endpoint that a request is for. `target` is a path with an optional query.
    pub fn of(method: &str, target: &str) -> Option<Self> {
        if let Some(api) = ModelApi::find(method, target) {
            return Some(Self::Completion(api.protocol()));
        }
        match (method, strip_query(target)) {
            ("POST", "/v1/messages/count_tokens") => Some(Self::CountTokens),
            ("GET", "/v1/models") => Some(Self::Models),
            _ => None,
        }
    }
}
