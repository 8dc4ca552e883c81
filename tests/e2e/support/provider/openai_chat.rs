//! This module writes the mock provider's replies in the format of OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::reply::{MockReply, MockUsage, ReplyContent, split_in_two};
use super::request::MockRequest;
use crate::support::http::HttpResponse;

/// Builds a whole completion, or a stream of chunks if the request asks for one.
pub(super) fn build_response(request: &MockRequest, reply: &MockReply) -> HttpResponse {
    if !request.wants_stream() {
        return HttpResponse::json(&build_completion(request, reply));
    }
    let mut stream = String::new();
    for chunk in build_chunks(request, reply) {
        stream += &format!("data: {chunk}\n\n");
    }
    stream += "data: [DONE]\n\n";
    HttpResponse::new("text/event-stream", stream)
}

/// Builds the body of a refusal. The Responses API uses the same one.
pub(super) fn build_authentication_error(message: &str) -> Value {
    json!({"error": {
        "message": message,
        "type": "invalid_request_error",
        "param": null,
        "code": "invalid_api_key",
    }})
}

fn build_completion(request: &MockRequest, reply: &MockReply) -> Value {
    let message = match &reply.content {
        ReplyContent::Text(text) => json!({"role": "assistant", "content": text}),
        ReplyContent::ToolCall { name, input } => {
            let call = build_tool_call(request, name, &input.to_string());
            json!({"role": "assistant", "content": null, "tool_calls": [call]})
        }
    };
    let choices = json!([{"index": 0, "message": message, "finish_reason": finish_reason(reply)}]);
    let mut completion = wrap_choices(request, "chat.completion", choices);
    completion["usage"] = build_usage(reply.usage);
    completion
}

fn build_chunks(request: &MockRequest, reply: &MockReply) -> Vec<Value> {
    let mut chunks = Vec::new();
    for delta in build_deltas(request, &reply.content) {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": null}]);
        chunks.push(wrap_choices(request, "chat.completion.chunk", choices));
    }
    let last_choices = json!([{"index": 0, "delta": {}, "finish_reason": finish_reason(reply)}]);
    chunks.push(wrap_choices(request, "chat.completion.chunk", last_choices));

    // A stream reports its usage only on request, in an extra chunk that has no choices.
    if request.body["stream_options"]["include_usage"] == true {
        let mut chunk = wrap_choices(request, "chat.completion.chunk", json!([]));
        chunk["usage"] = build_usage(reply.usage);
        chunks.push(chunk);
    }
    chunks
}

fn build_deltas(request: &MockRequest, content: &ReplyContent) -> Vec<Value> {
    let mut deltas = Vec::new();
    match content {
        ReplyContent::Text(text) => {
            deltas.push(json!({"role": "assistant", "content": ""}));
            for piece in split_in_two(text) {
                deltas.push(json!({"content": piece}));
            }
        }
        ReplyContent::ToolCall { name, input } => {
            let mut call = build_tool_call(request, name, "");
            call["index"] = json!(0);
            deltas.push(json!({"role": "assistant", "content": null, "tool_calls": [call]}));
            for piece in split_in_two(&input.to_string()) {
                deltas
                    .push(json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}));
            }
        }
    }
    deltas
}

fn wrap_choices(request: &MockRequest, object: &str, choices: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", request.number),
        "object": object,
        "created": 1_700_000_000,
        "model": request.body["model"],
        "choices": choices,
    })
}

fn build_tool_call(request: &MockRequest, name: &str, arguments: &str) -> Value {
    json!({
        "id": format!("call_{}", request.number),
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    })
}

fn build_usage(usage: MockUsage) -> Value {
    // In this protocol, `prompt_tokens` includes the cached tokens.
    json!({
        "prompt_tokens": usage.input(),
        "prompt_tokens_details": {"cached_tokens": usage.cached_input},
        "completion_tokens": usage.output,
        "total_tokens": usage.total(),
    })
}

fn finish_reason(reply: &MockReply) -> &'static str {
    match reply.content {
        ReplyContent::Text(_) => "stop",
        ReplyContent::ToolCall { .. } => "tool_calls",
    }
}
