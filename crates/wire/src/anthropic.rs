//! Anthropic's Messages protocol.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::conversation::{arguments_from, items, string, text_of};
use crate::{Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult, Usage};

pub(crate) fn read_request(body: &Value) -> Request {
    let system =
        body.get("system").map(|content| Message { role: Role::System, parts: parts(content) });
    let messages = items(&body["messages"]).iter().map(|message| Message {
        role: Role::named(&message["role"]),
        parts: parts(&message["content"]),
    });
    let tools = items(&body["tools"]).iter().map(|tool| Tool {
        name: string(&tool["name"]),
        description: string(&tool["description"]),
        schema: tool["input_schema"].clone(),
    });
    Request {
        model: string(&body["model"]),
        stream: body["stream"] == true,
        wants_usage: true,
        messages: system.into_iter().chain(messages).collect(),
        tools: tools.collect(),
    }
}

fn parts(content: &Value) -> Vec<Part> {
    match content {
        Value::String(text) => vec![Part::Text(text.clone())],
        blocks => items(blocks).iter().map(part).collect(),
    }
}

fn part(block: &Value) -> Part {
    match block["type"].as_str() {
        Some("text") => Part::Text(string(&block["text"])),
        Some("thinking") => Part::Thinking {
            text: string(&block["thinking"]),
            signature: string(&block["signature"]),
        },
        Some("tool_use") => Part::ToolCall(ToolCall {
            id: string(&block["id"]),
            name: string(&block["name"]),
            arguments: block["input"].clone(),
        }),
        Some("tool_result") => Part::ToolResult(ToolResult {
            call_id: string(&block["tool_use_id"]),
            content: text_of(&parts(&block["content"])),
            is_error: Some(block["is_error"] == true),
        }),
        _ => Part::Other(block.clone()),
    }
}

pub(crate) fn read_document(message: &Value) -> Reply {
    Reply {
        parts: parts(&message["content"]),
        usage: read_usage(&message["usage"]),
        complete: message["content"].is_array(),
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    Some(Usage {
        uncached_input: usage["input_tokens"].as_u64()?,
        cache_read: usage["cache_read_input_tokens"].as_u64().unwrap_or(0),
        cache_write: usage["cache_creation_input_tokens"].as_u64().unwrap_or(0),
        output: usage["output_tokens"].as_u64()?,
    })
}

pub(crate) fn read_events(events: impl Iterator<Item = Value>) -> Reply {
    // Each block, with the argument text that has streamed in for it.
    let mut blocks: BTreeMap<Option<u64>, (Part, String)> = BTreeMap::new();
    let mut usage = Map::new();
    let mut complete = false;
    for event in events {
        let index = event["index"].as_u64();
        match event["type"].as_str() {
            Some("message_start") => overlay(&mut usage, &event["message"]["usage"]),
            Some("message_delta") => overlay(&mut usage, &event["usage"]),
            Some("message_stop") => complete = true,
            Some("content_block_start") => {
                blocks.insert(index, (part(&event["content_block"]), String::new()));
            }
            Some("content_block_delta") => {
                if let Some((part, arguments)) = blocks.get_mut(&index) {
                    extend(part, arguments, &event["delta"]);
                }
            }
            _ => {}
        }
    }
    let parts = blocks.into_values().map(|(part, arguments)| match part {
        Part::ToolCall(call) if !arguments.is_empty() => {
            Part::ToolCall(ToolCall { arguments: arguments_from(arguments), ..call })
        }
        part => part,
    });
    Reply { parts: parts.collect(), usage: read_usage(&Value::Object(usage)), complete }
}

/// Streamed counts are cumulative, and a later event may leave some out or null.
fn overlay(usage: &mut Map<String, Value>, update: &Value) {
    let counts = update.as_object().into_iter().flatten().filter(|(_, count)| count.is_u64());
    usage.extend(counts.map(|(kind, count)| (kind.clone(), count.clone())));
}

fn extend(part: &mut Part, arguments: &mut String, delta: &Value) {
    let piece = |field: &str| delta[field].as_str().unwrap_or_default();
    match part {
        Part::Text(text) => text.push_str(piece("text")),
        Part::Thinking { text, signature } => {
            text.push_str(piece("thinking"));
            signature.push_str(piece("signature"));
        }
        _ => arguments.push_str(piece("partial_json")),
    }
}

pub(crate) fn document(request: &Request, reply: &Reply, serial: usize) -> Value {
    let usage = reply.usage.unwrap_or_default();
    json!({
        "id": format!("msg_{serial:024}"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": reply.parts.iter().filter_map(block).collect::<Vec<_>>(),
        "stop_reason": if reply.tool_calls().next().is_some() { "tool_use" } else { "end_turn" },
        "stop_sequence": null,
        "usage": {
            "input_tokens": usage.uncached_input,
            "cache_read_input_tokens": usage.cache_read,
            "cache_creation_input_tokens": usage.cache_write,
            "output_tokens": usage.output,
        },
    })
}

fn block(part: &Part) -> Option<Value> {
    Some(match part {
        Part::Text(text) => json!({"type": "text", "text": text}),
        Part::Thinking { text, signature } => {
            json!({"type": "thinking", "thinking": text, "signature": signature})
        }
        Part::ToolCall(call) => {
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
        }
        Part::Other(block) => block.clone(),
        Part::ToolResult(_) => return None,
    })
}

pub(crate) fn event_stream(request: &Request, reply: &Reply, serial: usize) -> String {
    let mut message = document(request, reply, serial);
    let blocks = std::mem::replace(&mut message["content"], json!([]));
    let end = json!({
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"].take(), "stop_sequence": null},
        "usage": message["usage"],
    });
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, block) in items(&blocks).iter().enumerate() {
        let (opening, deltas) = split_for_streaming(block.clone());
        events
            .push(json!({"type": "content_block_start", "index": index, "content_block": opening}));
        events.extend(
            deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.extend([end, json!({"type": "message_stop"})]);
    crate::event_stream::write_named(&events)
}

fn split_for_streaming(mut block: Value) -> (Value, Vec<Value>) {
    let kind = string(&block["type"]);
    let mut take = |field: &str, empty: Value| std::mem::replace(&mut block[field], empty);
    let deltas = match kind.as_str() {
        "text" => vec![json!({"type": "text_delta", "text": take("text", json!(""))})],
        "thinking" => vec![
            json!({"type": "thinking_delta", "thinking": take("thinking", json!(""))}),
            json!({"type": "signature_delta", "signature": take("signature", json!(""))}),
        ],
        "tool_use" => {
            vec![
                json!({"type": "input_json_delta", "partial_json": take("input", json!({})).to_string()}),
            ]
        }
        _ => Vec::new(),
    };
    (block, deltas)
}
