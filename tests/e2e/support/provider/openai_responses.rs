//! This module writes the mock provider's replies in the format of OpenAI's Responses API.

use serde_json::{Value, json};

use super::reply::{MockReply, ReplyContent, build_event_stream, split_in_two};
use super::request::MockRequest;
use crate::support::http::HttpResponse;

/// Builds a whole response, or a stream of events if the request asks for one.
pub(super) fn build_response(request: &MockRequest, reply: &MockReply) -> HttpResponse {
    let response = json!({
        "id": format!("resp_{}", request.number),
        "object": "response",
        "created_at": 1_700_000_000,
        "status": "completed",
        "model": request.body["model"],
        "output": [build_output_item(request.number, &reply.content)],
        // In this protocol, `input_tokens` includes the cached tokens.
        "usage": {
            "input_tokens": reply.usage.input(),
            "input_tokens_details": {"cached_tokens": reply.usage.cached_input},
            "output_tokens": reply.usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.usage.total(),
        },
    });
    if request.wants_stream() {
        build_event_stream(&build_events(&response))
    } else {
        HttpResponse::json(&response)
    }
}

fn build_output_item(number: usize, content: &ReplyContent) -> Value {
    match content {
        ReplyContent::Text(text) => json!({
            "type": "message",
            "id": format!("msg_{number}"),
            "status": "completed",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }),
        ReplyContent::ToolCall { name, input: Value::String(input) } => json!({
            "type": "custom_tool_call",
            "id": format!("ctc_{number}"),
            "status": "completed",
            "call_id": format!("call_{number}"),
            "name": name,
            "input": input,
        }),
        ReplyContent::ToolCall { name, input } => json!({
            "type": "function_call",
            "id": format!("fc_{number}"),
            "status": "completed",
            "call_id": format!("call_{number}"),
            "name": name,
            "arguments": input.to_string(),
        }),
    }
}

fn build_events(response: &Value) -> Vec<Value> {
    let mut empty_response = response.clone();
    empty_response["status"] = json!("in_progress");
    empty_response["output"] = json!([]);
    empty_response["usage"] = Value::Null;

    let item = &response["output"][0];
    let mut empty_item = item.clone();
    empty_item["status"] = json!("in_progress");
    let mut content_events = match item["type"].as_str() {
        Some("function_call") => {
            empty_item["arguments"] = json!("");
            build_field_events("response.function_call_arguments", item, "arguments")
        }
        Some("custom_tool_call") => {
            empty_item["input"] = json!("");
            build_field_events("response.custom_tool_call_input", item, "input")
        }
        _ => {
            empty_item["content"] = json!([]);
            build_text_events(&item["content"][0])
        }
    };
    for event in &mut content_events {
        event["item_id"] = item["id"].clone();
        event["output_index"] = json!(0);
    }

    let mut events = vec![
        json!({"type": "response.created", "response": empty_response}),
        json!({"type": "response.in_progress", "response": empty_response}),
        json!({"type": "response.output_item.added", "output_index": 0, "item": empty_item}),
    ];
    events.extend(content_events);
    events.push(json!({"type": "response.output_item.done", "output_index": 0, "item": item}));
    events.push(json!({"type": "response.completed", "response": response}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = json!(number);
    }
    events
}

/// Builds the events that deliver one text part of a message.
fn build_text_events(part: &Value) -> Vec<Value> {
    let empty_part = json!({"type": "output_text", "text": "", "annotations": []});
    let mut events = vec![json!({"type": "response.content_part.added", "part": empty_part})];
    events.extend(build_field_events("response.output_text", part, "text"));
    events.push(json!({"type": "response.content_part.done", "part": part}));
    for event in &mut events {
        event["content_index"] = json!(0);
    }
    events
}

/// Builds the events that deliver a string field of `object`: first in pieces, and then whole.
fn build_field_events(type_prefix: &str, object: &Value, field: &str) -> Vec<Value> {
    let text = object[field].as_str().unwrap();
    let mut events = Vec::new();
    for piece in split_in_two(text) {
        events.push(json!({"type": format!("{type_prefix}.delta"), "delta": piece}));
    }
    events.push(json!({"type": format!("{type_prefix}.done"), field: text}));
    events
}
