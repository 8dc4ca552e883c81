//! This module reads and writes the JSON of Anthropic's Messages protocol.
//!
//! A message's content is a list of blocks. A stream opens each block empty and then fills it with
//! deltas.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Map, Value, json};

use super::codec::Codec;
use super::json::{parse_arguments, read_array, read_role, read_string};
use super::vendor_api::{StreamStyle, Vendor, VendorApi};
use crate::conversation::join_text_parts;
use crate::{Bill, Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult, Usage};

const ANTHROPIC: Vendor = Vendor {
    name: "anthropic",
    base_url: "https://api.anthropic.com",
    version_prefix: "/v1",
    base_url_includes_version: false,
    key_header: "x-api-key",
    key_prefix: "",
};

/// The protocol requires a limit on the length of every reply, so our own questions set this one.
const MAX_ANSWER_TOKENS: u32 = 2048;

/// A stream starts with this count of output tokens. Only its last delta has the true count.
const PLACEHOLDER_OUTPUT_TOKENS: u64 = 1;

const INPUT_COUNTS: [&str; 3] =
    ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

/// This is the codec of the Messages protocol.
pub(super) struct MessagesCodec;

impl Codec for MessagesCodec {
    fn name(&self) -> &'static str {
        "anthropic-messages"
    }

    fn vendor_api(&self) -> &'static VendorApi {
        &VendorApi {
            vendor: &ANTHROPIC,
            completion_path: "/messages",
            stream_style: StreamStyle::NamedEvents,
        }
    }

    fn read_request(&self, body: &Value) -> Request {
        let mut messages = Vec::new();
        if let Some(system_prompt) = body.get("system") {
            messages.push(Message { role: Role::System, parts: read_content(system_prompt) });
        }
        messages.extend(read_array(&body["messages"]).iter().map(read_message));

        Request {
            model: read_string(&body["model"]),
            stream: body["stream"] == true,
            wants_usage: true,
            messages,
            tools: read_array(&body["tools"]).iter().map(read_tool).collect(),
        }
    }

    fn read_document(&self, message: &Value) -> Reply {
        Reply {
            parts: read_content(&message["content"]),
            usage: read_usage(&message["usage"]),
            complete: message["content"].is_array(),
        }
    }

    fn read_events(&self, events: &[Value]) -> Reply {
        let mut blocks_by_index = BTreeMap::new();
        let mut complete = false;

        for event in events {
            let index = event["index"].as_u64();
            match event["type"].as_str() {
                Some("message_stop") => complete = true,
                Some("content_block_start") => {
                    blocks_by_index.insert(index, PartialBlock::start(&event["content_block"]));
                }
                Some("content_block_delta") => {
                    if let Some(block) = blocks_by_index.get_mut(&index) {
                        block.append(&event["delta"]);
                    }
                }
                _ => {}
            }
        }

        Reply {
            parts: blocks_by_index.into_values().map(PartialBlock::finish).collect(),
            usage: read_usage(&self.summarize_events(events)["usage"]),
            complete,
        }
    }

    fn summarize_events(&self, events: &[Value]) -> Value {
        let mut message = &Value::Null;
        let mut usage = Map::new();
        for event in events {
            if event["type"] == "message_start" {
                message = &event["message"];
                update_usage(&mut usage, &message["usage"]);
            } else if event["type"] == "message_delta" {
                update_usage(&mut usage, &event["usage"]);
            }
        }
        json!({"id": message["id"], "model": message["model"], "usage": usage})
    }

    fn read_bill(&self, message: &Value) -> Option<Bill> {
        Bill::from_anthropic_usage(&message["usage"])
    }

    fn write_document(&self, request: &Request, reply: &Reply, serial: usize) -> Value {
        let blocks: Vec<Value> = reply.parts.iter().filter_map(write_block).collect();
        let stop_reason = if reply.has_tool_calls() { "tool_use" } else { "end_turn" };
        let usage = reply.usage.unwrap_or_default();

        json!({
            "id": format!("msg_{serial:024}"),
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": blocks,
            "stop_reason": stop_reason,
            "stop_sequence": null,
            "usage": {
                "input_tokens": usage.uncached_input,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": usage.output,
            },
        })
    }

    fn write_events(&self, request: &Request, reply: &Reply, serial: usize) -> Vec<Value> {
        // The first event holds the message without its content and stop reason, which follow.
        let mut message = self.write_document(request, reply, serial);
        let blocks = mem::replace(&mut message["content"], json!([]));
        let stop_reason = message["stop_reason"].take();
        let final_usage = message["usage"].clone();
        message["usage"]["output_tokens"] = json!(PLACEHOLDER_OUTPUT_TOKENS);

        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, block) in read_array(&blocks).iter().enumerate() {
            events.extend(write_block_events(index, block.clone()));
        }
        events.push(json!({
            "type": "message_delta",
            "delta": {"stop_reason": stop_reason, "stop_sequence": null},
            "usage": final_usage,
        }));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn is_content_event(&self, event: &Value) -> bool {
        event["type"] == "content_block_delta"
    }

    fn write_question(&self, model: &str, instructions: &str, question: &str) -> Value {
        json!({
            "model": model,
            "max_tokens": MAX_ANSWER_TOKENS,
            "system": instructions,
            "messages": [{"role": "user", "content": question}],
        })
    }
}

fn read_message(message: &Value) -> Message {
    Message { role: read_role(&message["role"]), parts: read_content(&message["content"]) }
}

fn read_tool(tool: &Value) -> Tool {
    Tool {
        name: read_string(&tool["name"]),
        description: read_string(&tool["description"]),
        schema: tool["input_schema"].clone(),
    }
}

/// Reads content, which is either a string or a list of blocks.
fn read_content(content: &Value) -> Vec<Part> {
    match content {
        Value::String(text) => vec![Part::Text(text.clone())],
        blocks => read_array(blocks).iter().map(read_block).collect(),
    }
}

fn read_block(block: &Value) -> Part {
    match block["type"].as_str() {
        Some("text") => Part::Text(read_string(&block["text"])),
        Some("thinking") => Part::Thinking {
            text: read_string(&block["thinking"]),
            signature: read_string(&block["signature"]),
        },
        Some("tool_use") => Part::ToolCall(ToolCall {
            id: read_string(&block["id"]),
            name: read_string(&block["name"]),
            arguments: block["input"].clone(),
        }),
        Some("tool_result") => Part::ToolResult(ToolResult {
            call_id: read_string(&block["tool_use_id"]),
            content: join_text_parts(&read_content(&block["content"])),
            is_error: Some(block["is_error"] == true),
        }),
        _ => Part::Other(block.clone()),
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

/// Copies the fields of `update` over those of `usage`.
///
/// Streamed counts are running totals, and a later event may omit a field or set it to null. Some
/// servers also set every count of input to zero in the event that brings the output.
fn update_usage(usage: &mut Map<String, Value>, update: &Value) {
    let Some(fields) = update.as_object() else { return };
    let has_input = INPUT_COUNTS.iter().any(|name| update[name].as_u64().unwrap_or(0) > 0);
    for (name, value) in fields {
        let erases_input =
            !has_input && INPUT_COUNTS.contains(&name.as_str()) && usage.contains_key(name);
        if !value.is_null() && !erases_input {
            usage.insert(name.clone(), value.clone());
        }
    }
}

/// This is a content block whose deltas are still arriving.
struct PartialBlock {
    part: Part,
    /// A tool call's arguments arrive as pieces of JSON text, which can be parsed only at the end.
    arguments_text: String,
}

impl PartialBlock {
    fn start(block: &Value) -> Self {
        Self { part: read_block(block), arguments_text: String::new() }
    }

    fn append(&mut self, delta: &Value) {
        match &mut self.part {
            Part::Text(text) => text.push_str(&read_string(&delta["text"])),
            Part::Thinking { text, signature } => {
                text.push_str(&read_string(&delta["thinking"]));
                signature.push_str(&read_string(&delta["signature"]));
            }
            _ => self.arguments_text.push_str(&read_string(&delta["partial_json"])),
        }
    }

    fn finish(mut self) -> Part {
        if self.arguments_text.is_empty() {
            return self.part;
        }
        let arguments = parse_arguments(self.arguments_text);
        match &mut self.part {
            Part::ToolCall(call) => call.arguments = arguments,
            // The call of a tool that the provider runs is streamed in the same way.
            Part::Other(Value::Object(block)) => {
                block.insert("input".to_owned(), arguments);
            }
            _ => {}
        }
        self.part
    }
}

/// Returns the content block for `part`, or `None` for a part that a reply cannot hold.
fn write_block(part: &Part) -> Option<Value> {
    match part {
        Part::Text(text) => Some(json!({"type": "text", "text": text})),
        Part::Thinking { text, signature } => {
            Some(json!({"type": "thinking", "thinking": text, "signature": signature}))
        }
        Part::ToolCall(ToolCall { id, name, arguments }) => {
            Some(json!({"type": "tool_use", "id": id, "name": name, "input": arguments}))
        }
        Part::Other(block) => Some(block.clone()),
        Part::ToolResult(_) => None,
    }
}

/// Returns the events that start, fill and stop one content block.
fn write_block_events(index: usize, mut block: Value) -> Vec<Value> {
    let deltas = take_deltas(&mut block);

    let mut events =
        vec![json!({"type": "content_block_start", "index": index, "content_block": block})];
    for delta in deltas {
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
    }
    events.push(json!({"type": "content_block_stop", "index": index}));
    events
}

/// Empties `block`, and returns the deltas that fill it again.
fn take_deltas(block: &mut Value) -> Vec<Value> {
    match block["type"].as_str() {
        Some("text") => {
            let text = mem::replace(&mut block["text"], json!(""));
            vec![json!({"type": "text_delta", "text": text})]
        }
        Some("thinking") => {
            let thinking = mem::replace(&mut block["thinking"], json!(""));
            let signature = mem::replace(&mut block["signature"], json!(""));
            vec![
                json!({"type": "thinking_delta", "thinking": thinking}),
                json!({"type": "signature_delta", "signature": signature}),
            ]
        }
        Some("tool_use") => {
            let input = mem::replace(&mut block["input"], json!({}));
            vec![json!({"type": "input_json_delta", "partial_json": input.to_string()})]
        }
        _ => Vec::new(),
    }
}
