//! This module recognizes a request by its method and path, on whichever platform.

use super::endpoint::ModelEndpoint;
use super::name::Platform;
use super::{azure, bedrock, vertex};

impl ModelEndpoint {
    /// Returns the endpoint that a request is for. `target` is a path with an optional query.
    ///
    /// Foundry has the vendor's own paths, so no endpoint is known to be on it.
    pub fn find(method: &str, target: &str) -> Option<Self> {
        let path = target.split_once('?').map_or(target, |(path, _query)| path);
        if let Some(rest) = path.strip_prefix("/v1beta") {
            return Self::find_below_models(method, rest);
        }

        let on = |platform| move |endpoint| Self { platform: Some(platform), ..endpoint };
        path.strip_prefix("/v1")
            .and_then(|rest| Self::find_below_version(method, rest))
            .or_else(|| bedrock::find_endpoint(method, path).map(on(Platform::Bedrock)))
            .or_else(|| vertex::find_endpoint(method, path).map(on(Platform::Vertex)))
            .or_else(|| azure::find_endpoint(method, path).map(on(Platform::Azure)))
    }
}
