//! This module writes the mock provider's replies in the format of Anthropic's Messages API.

use serde_json::{Value, json};

use super::reply::{MockReply, ReplyContent, build_event_stream, split_in_two};
use super::request::MockRequest;
use crate::support::http::HttpResponse;

/// Builds a whole message, or a stream of events if the request asks for one.
pub(super) fn build_response(request: &MockRequest, reply: &MockReply) -> HttpResponse {
    let message = build_message(request, reply);
    if request.wants_stream() {
        build_event_stream(&build_events(&message, &reply.content))
    } else {
        HttpResponse::json(&message)
    }
}

/// Builds the body of a refusal.
pub(super) fn build_authentication_error(message: &str) -> Value {
    json!({"type": "error", "error": {"type": "authentication_error", "message": message}})
}

fn build_message(request: &MockRequest, reply: &MockReply) -> Value {
    let (block, stop_reason) = match &reply.content {
        ReplyContent::Text(text) => (json!({"type": "text", "text": text}), "end_turn"),
        ReplyContent::ToolCall { name, input } => {
            let id = format!("toolu_{}", request.number);
            (json!({"type": "tool_use", "id": id, "name": name, "input": input}), "tool_use")
        }
    };
    json!({
        "id": format!("msg_{}", request.number),
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [block],
        "stop_reason": stop_reason,
        "stop_sequence": null,
        // In this protocol, `input_tokens` leaves out the cached tokens.
        "usage": {
            "input_tokens": reply.usage.uncached_input,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": reply.usage.cached_input,
            "output_tokens": reply.usage.output,
        },
    })
}

fn build_events(message: &Value, content: &ReplyContent) -> Vec<Value> {
    let mut empty_message = message.clone();
    empty_message["content"] = json!([]);
    empty_message["stop_reason"] = Value::Null;
    // The first event has an early count of output tokens. The last count replaces it.
    empty_message["usage"]["output_tokens"] = json!(1);

    let mut empty_block = message["content"][0].clone();
    let deltas = match content {
        ReplyContent::Text(text) => {
            empty_block["text"] = json!("");
            split_in_two(text).map(|piece| json!({"type": "text_delta", "text": piece}))
        }
        ReplyContent::ToolCall { input, .. } => {
            empty_block["input"] = json!({});
            split_in_two(&input.to_string())
                .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}))
        }
    };

    vec![
        json!({"type": "message_start", "message": empty_message}),
        json!({"type": "content_block_start", "index": 0, "content_block": empty_block}),
        json!({"type": "ping"}),
        json!({"type": "content_block_delta", "index": 0, "delta": deltas[0]}),
        json!({"type": "content_block_delta", "index": 0, "delta": deltas[1]}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({
            "type": "message_delta",
            "delta": {"stop_reason": message["stop_reason"], "stop_sequence": null},
            "usage": {"output_tokens": message["usage"]["output_tokens"]},
        }),
        json!({"type": "message_stop"}),
    ]
}
