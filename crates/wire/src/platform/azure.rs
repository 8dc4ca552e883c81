//! Azure OpenAI has two sets of paths. The current one is OpenAI's own, below `/openai/v1`. The
//! dated one needs `api-version` in the query, and has a chat's deployment in the path.

use serde_json::Value;

use super::path_segment::{decode_segment, encode_segment};
use crate::{ModelEndpoint, ModelProtocol};

const PREFIX: &str = "/openai";

pub(super) fn find_endpoint(method: &str, path: &str) -> Option<ModelEndpoint> {
    let path = path.strip_prefix(PREFIX)?;
    let endpoint = match path.strip_prefix("/deployments/") {
        Some(rest) => {
            let (deployment, path) = rest.split_at(rest.find('/')?);
            let model = Some(decode_segment(deployment)?);
            ModelEndpoint { model, ..ModelEndpoint::find_below_version(method, path)? }
        }
        None => {
            ModelEndpoint::find_below_version(method, path.strip_prefix("/v1").unwrap_or(path))?
        }
    };
    (endpoint.protocol.vendor() == ModelProtocol::OpenaiChat.vendor()).then_some(endpoint)
}

/// Returns the URL of `path`, which is below the version in OpenAI's own API.
pub(super) fn build_url(
    base_url: &str,
    is_dated: bool,
    path: &str,
    body: &Value,
) -> Option<String> {
    let host = base_url.trim_end_matches("/v1").trim_end_matches(PREFIX);
    if !is_dated {
        return Some(format!("{host}{PREFIX}/v1{path}"));
    }
    if !matches!(path, "/chat/completions" | "/embeddings") {
        return Some(format!("{host}{PREFIX}{path}"));
    }
    let deployment = encode_segment(body["model"].as_str()?)?;
    Some(format!("{host}{PREFIX}/deployments/{deployment}{path}"))
}
