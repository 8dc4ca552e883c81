//! Google's Vertex AI has the project, the region and the model in its path, and the API's version
//! in the body.

use serde_json::{Map, Value};

use super::path_segment::{decode_segment, encode_segment};
use crate::{ModelAction, ModelEndpoint, ModelProtocol};

const MODELS: &str = "/publishers/anthropic/models/";
const WHOLE_REPLY: &str = "rawPredict";
const STREAMED_REPLY: &str = "streamRawPredict";
/// A request to count tokens has this in place of the model, which its body names.
const TOKEN_COUNTER: &str = "count-tokens";

/// The project and the region in the path are ignored, because the provider's settings have the
/// real ones.
pub(super) fn find_endpoint(method: &str, path: &str) -> Option<ModelEndpoint> {
    let (_place, rest) = path.strip_prefix("/v1/projects/")?.split_once(MODELS)?;
    let (model, operation) = rest.rsplit_once(':')?;
    if method != "POST" || ![WHOLE_REPLY, STREAMED_REPLY].contains(&operation) {
        return None;
    }

    let build = |action, path| ModelEndpoint::new(ModelProtocol::AnthropicMessages, action, path);
    if model == TOKEN_COUNTER {
        return Some(build(ModelAction::CountTokens, "/messages/count_tokens"));
    }
    let model = Some(decode_segment(model)?);
    Some(ModelEndpoint { model, ..build(ModelAction::Reply, "/messages") })
}

pub(super) fn build_base_url(region: &str) -> String {
    match region {
        "global" => "https://aiplatform.googleapis.com".to_owned(),
        "us" | "eu" => format!("https://aiplatform.{region}.rep.googleapis.com"),
        _ => format!("https://{region}-aiplatform.googleapis.com"),
    }
}

/// Turns `body` into Vertex's form, and returns the path below the API's version to send it to.
pub(super) fn write_request(
    action: ModelAction,
    body: &mut Map<String, Value>,
    project: &str,
    region: &str,
) -> Option<String> {
    let model = match action {
        ModelAction::Reply => encode_segment(body.shift_remove("model")?.as_str()?)?,
        ModelAction::CountTokens => TOKEN_COUNTER.to_owned(),
        ModelAction::ListModels | ModelAction::DescribeModel => return None,
    };
    let is_streamed = body.get("stream").is_some_and(|stream| stream == true);
    let operation = if is_streamed { STREAMED_REPLY } else { WHOLE_REPLY };
    body.entry("anthropic_version").or_insert("vertex-2023-10-16".into());
    Some(format!("/projects/{project}/locations/{region}{MODELS}{model}:{operation}"))
}
