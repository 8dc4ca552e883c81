//! This module reads and writes the JSON of OpenAI's Chat Completions protocol.
//!
//! A reply holds a list of choices, of which only the first is used. The events of a stream are
//! called chunks, and each chunk holds a piece of the message.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::codec::Codec;
use super::json::{parse_arguments, read_array, read_role, read_string};
use super::openai_shared::{OPENAI, read_content, read_counts};
use crate::conversation::join_text_parts;
use crate::platform::vendor_api::{StreamStyle, VendorApi};
use crate::{Message, Part, Reply, Request, Tool, ToolCall, ToolResult, Usage};

/// This is the codec of the Chat Completions protocol.
pub(super) struct ChatCodec;

impl Codec for ChatCodec {
    fn name(&self) -> &'static str {
        "openai-chat"
    }

    fn vendor_api(&self) -> &'static VendorApi {
        &VendorApi {
            vendor: &OPENAI,
            completion_path: "/chat/completions",
            stream_style: StreamStyle::EndsWithDone,
        }
    }

    fn read_request(&self, body: &Value) -> Request {
        let stream = body["stream"] == true;
        Request {
            model: read_string(&body["model"]),
            stream,
            wants_usage: !stream || body["stream_options"]["include_usage"] == true,
            messages: read_array(&body["messages"]).iter().map(read_message).collect(),
            tools: read_array(&body["tools"]).iter().map(read_tool).collect(),
        }
    }

    fn read_document(&self, completion: &Value) -> Reply {
        let message = &completion["choices"][0]["message"];
        Reply {
            parts: read_message(message).parts,
            usage: read_usage(&completion["usage"]),
            complete: message.is_object(),
        }
    }

    fn read_events(&self, chunks: &[Value]) -> Reply {
        let mut reply = Reply::default();
        let mut text = String::new();
        let mut calls_by_index: BTreeMap<Option<u64>, PartialToolCall> = BTreeMap::new();

        for chunk in chunks {
            if let Some(usage) = read_usage(&chunk["usage"]) {
                reply.usage = Some(usage);
            }
            let choice = &chunk["choices"][0];
            if choice["finish_reason"].is_string() {
                reply.complete = true;
            }
            text.push_str(&read_string(&choice["delta"]["content"]));
            for piece in read_array(&choice["delta"]["tool_calls"]) {
                calls_by_index.entry(piece["index"].as_u64()).or_default().append(piece);
            }
        }

        if !text.is_empty() {
            reply.parts.push(Part::Text(text));
        }
        reply.parts.extend(calls_by_index.into_values().map(PartialToolCall::finish));
        reply
    }

    fn write_document(&self, request: &Request, reply: &Reply, serial: usize) -> Value {
        let choice = json!({
            "index": 0,
            "message": write_message(reply),
            "finish_reason": finish_reason(reply),
        });
        let mut completion = wrap_choices("chat.completion", request, serial, &[choice]);
        completion["usage"] = write_usage(reply);
        completion
    }

    fn write_events(&self, request: &Request, reply: &Reply, serial: usize) -> Vec<Value> {
        const CHUNK: &str = "chat.completion.chunk";

        let content = json!({"index": 0, "delta": write_message(reply), "finish_reason": null});
        let finish = json!({"index": 0, "delta": {}, "finish_reason": finish_reason(reply)});
        let mut chunks = vec![
            wrap_choices(CHUNK, request, serial, &[content]),
            wrap_choices(CHUNK, request, serial, &[finish]),
        ];

        if request.wants_usage {
            let mut usage_chunk = wrap_choices(CHUNK, request, serial, &[]);
            usage_chunk["usage"] = write_usage(reply);
            chunks.push(usage_chunk);
        }
        chunks
    }

    fn is_content_event(&self, chunk: &Value) -> bool {
        let delta = &chunk["choices"][0]["delta"];
        delta["content"].is_string() || delta["tool_calls"].is_array()
    }

    fn write_question(&self, model: &str, instructions: &str, question: &str) -> Value {
        json!({
            "model": model,
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": question},
            ],
        })
    }
}

fn read_message(message: &Value) -> Message {
    let role = read_role(&message["role"]);
    let content = &message["content"];
    let mut parts = if content == "" { Vec::new() } else { read_content(content) };

    if message["role"] == "tool" {
        let result = ToolResult {
            call_id: read_string(&message["tool_call_id"]),
            content: join_text_parts(&parts),
            is_error: None,
        };
        return Message { role, parts: vec![Part::ToolResult(result)] };
    }

    parts.extend(read_array(&message["tool_calls"]).iter().map(read_tool_call));
    Message { role, parts }
}

fn read_tool_call(call: &Value) -> Part {
    Part::ToolCall(ToolCall {
        id: read_string(&call["id"]),
        name: read_string(&call["function"]["name"]),
        arguments: parse_arguments(read_string(&call["function"]["arguments"])),
    })
}

fn read_tool(tool: &Value) -> Tool {
    let function = &tool["function"];
    Tool {
        name: read_string(&function["name"]),
        description: read_string(&function["description"]),
        schema: function["parameters"].clone(),
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    read_counts(
        &usage["prompt_tokens"],
        &usage["prompt_tokens_details"],
        &usage["completion_tokens"],
    )
}

/// This is a tool call whose pieces are still arriving.
#[derive(Default)]
struct PartialToolCall {
    id: String,
    name: String,
    arguments_text: String,
}

impl PartialToolCall {
    fn append(&mut self, piece: &Value) {
        // Some servers repeat the id and the name in every chunk, so only the first of each counts.
        if self.id.is_empty() {
            self.id = read_string(&piece["id"]);
        }
        if self.name.is_empty() {
            self.name = read_string(&piece["function"]["name"]);
        }
        self.arguments_text.push_str(&read_string(&piece["function"]["arguments"]));
    }

    fn finish(self) -> Part {
        let arguments = parse_arguments(self.arguments_text);
        Part::ToolCall(ToolCall { id: self.id, name: self.name, arguments })
    }
}

/// Puts `choices` into the outer object that a whole completion and a chunk both have.
fn wrap_choices(object_type: &str, request: &Request, serial: usize, choices: &[Value]) -> Value {
    json!({
        "id": format!("chatcmpl-{serial:024}"),
        "object": object_type,
        "created": 0,
        "model": request.model,
        "choices": choices,
    })
}

fn write_message(reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text()});
    if reply.has_tool_calls() {
        let calls = reply.tool_calls().enumerate();
        message["tool_calls"] = calls.map(|(index, call)| write_tool_call(index, call)).collect();
    }
    message
}

fn write_tool_call(index: usize, call: &ToolCall) -> Value {
    json!({
        "index": index,
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments.to_string()},
    })
}

fn finish_reason(reply: &Reply) -> &'static str {
    if reply.has_tool_calls() { "tool_calls" } else { "stop" }
}

fn write_usage(reply: &Reply) -> Value {
    let usage = reply.usage.unwrap_or_default();
    json!({
        "prompt_tokens": usage.input(),
        "completion_tokens": usage.output,
        "total_tokens": usage.input().saturating_add(usage.output),
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
    })
}
