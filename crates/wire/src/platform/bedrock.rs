//! Amazon Bedrock has the model and the choice of a stream in its path, and the API's version and
//! the beta features in the body.

use serde_json::{Map, Value};

use super::path_segment::{decode_segment, encode_segment};
use crate::{ModelAction, ModelEndpoint, ModelProtocol};

const WHOLE_REPLY: &str = "invoke";
const STREAMED_REPLY: &str = "invoke-with-response-stream";

pub(super) fn find_endpoint(method: &str, path: &str) -> Option<ModelEndpoint> {
    let (model, operation) = path.strip_prefix("/model/")?.rsplit_once('/')?;
    if method != "POST" || ![WHOLE_REPLY, STREAMED_REPLY].contains(&operation) {
        return None;
    }
    Some(ModelEndpoint {
        model: Some(decode_segment(model)?),
        stream: Some(operation == STREAMED_REPLY),
        ..ModelEndpoint::new(ModelProtocol::AnthropicMessages, ModelAction::Reply, "/messages")
    })
}

pub(super) fn build_base_url(region: &str) -> String {
    format!("https://bedrock-runtime.{region}.amazonaws.com")
}

/// Turns `body` into Bedrock's form, and returns the path to send it to.
pub(super) fn write_request(body: &mut Map<String, Value>, betas: &[&str]) -> Option<String> {
    let model = encode_segment(body.shift_remove("model")?.as_str()?)?;
    let is_streamed = body.shift_remove("stream").is_some_and(|stream| stream == true);
    body.entry("anthropic_version").or_insert("bedrock-2023-05-31".into());
    if !betas.is_empty() {
        body.entry("anthropic_beta").or_insert(betas.into());
    }
    Some(format!("/model/{model}/{}", if is_streamed { STREAMED_REPLY } else { WHOLE_REPLY }))
}
