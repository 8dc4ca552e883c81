//! This module reads and writes the JSON of OpenAI's Chat Completions protocol.
//!
//! A reply holds a list of choices, of which only the first is used. The events of a stream are
//! called chunks, and each chunk holds a piece of the message.

use serde_json::{Value, json};

use super::codec::Codec;
use super::json::{parse_arguments, read_array, read_role, read_string};
use super::openai_shared::{OPENAI, read_content, read_usage, write_input_details};
use super::vendor_api::{StreamStyle, VendorApi};
use crate::conversation::join_text_parts;
use crate::{Bill, Message, Part, Reply, Request, Tool, ToolCall, ToolResult};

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
        // An older form of the protocol offers `functions`, and calls one with `function_call`.
        let tools = read_array(&body["tools"]).iter().map(find_tool_fields);
        let functions = read_array(&body["functions"]);
        Request {
            model: read_string(&body["model"]),
            stream,
            wants_usage: !stream || body["stream_options"]["include_usage"] == true,
            messages: read_array(&body["messages"]).iter().map(read_message).collect(),
            tools: tools.chain(functions).map(read_tool).collect(),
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
        let mut calls = Vec::new();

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
                add_piece(&mut calls, piece);
            }
            if let Some(piece) = convert_function_call(&choice["delta"]) {
                add_piece(&mut calls, &piece);
            }
        }

        if !text.is_empty() {
            reply.parts.push(Part::Text(text));
        }
        calls.sort_by_key(|call| call.index);
        reply.parts.extend(calls.into_iter().map(PartialToolCall::finish));
        reply
    }

    fn summarize_events(&self, chunks: &[Value]) -> Value {
        let find_last_text = |field: &str| {
            let mut texts = chunks.iter().filter_map(|chunk| chunk[field].as_str());
            texts.rfind(|text| !text.is_empty())
        };
        let mut usages = chunks.iter().map(|chunk| &chunk["usage"]);
        json!({
            "id": find_last_text("id"),
            "model": find_last_text("model"),
            "service_tier": find_last_text("service_tier"),
            "usage": usages.rfind(|usage| Bill::from_openai_usage(usage).is_some()),
        })
    }

    fn read_bill(&self, completion: &Value) -> Option<Bill> {
        Bill::from_openai_reply(completion)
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

    if message["role"] == "tool" || message["role"] == "function" {
        let result = ToolResult {
            call_id: read_string(&message["tool_call_id"]),
            content: join_text_parts(&parts),
            is_error: None,
        };
        return Message { role, parts: vec![Part::ToolResult(result)] };
    }

    parts.extend(read_array(&message["tool_calls"]).iter().map(read_tool_call));
    parts.extend(convert_function_call(message).as_ref().map(read_tool_call));
    Message { role, parts }
}

/// Returns the `function_call` of a message or a delta as a tool call, which then has no id.
fn convert_function_call(message: &Value) -> Option<Value> {
    let call = &message["function_call"];
    let is_only_form = call.is_object() && read_array(&message["tool_calls"]).is_empty();
    if is_only_form { Some(json!({"function": call})) } else { None }
}

fn read_tool_call(call: &Value) -> Part {
    let mut whole = PartialToolCall::default();
    whole.append(call);
    whole.finish()
}

/// Returns the object that holds the name of a tool or of a call. A `custom` tool takes free text.
fn find_tool_fields(tool_or_call: &Value) -> &Value {
    let custom = &tool_or_call["custom"];
    if custom.is_object() { custom } else { &tool_or_call["function"] }
}

fn read_tool(function: &Value) -> Tool {
    Tool {
        name: read_string(&function["name"]),
        description: read_string(&function["description"]),
        schema: function["parameters"].clone(),
    }
}

/// Adds a streamed piece to the call that it continues, or starts a call with it.
fn add_piece(calls: &mut Vec<PartialToolCall>, piece: &Value) {
    let index = piece["index"].as_u64();
    match calls.iter_mut().rfind(|call| call.index == index) {
        Some(call) if call.is_continued_by(piece) => call.append(piece),
        _ => calls.push_mut(PartialToolCall { index, ..Default::default() }).append(piece),
    }
}

/// This is a tool call whose pieces are still arriving.
#[derive(Default)]
struct PartialToolCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments_text: String,
}

impl PartialToolCall {
    /// Some servers give every call the same index, or none. A new call then shows only in that it
    /// has a name and arguments after the earlier call's arguments have ended.
    fn is_continued_by(&self, piece: &Value) -> bool {
        let fields = find_tool_fields(piece);
        if read_string(&fields["name"]).is_empty() {
            return true;
        }
        let id = read_string(&piece["id"]);
        let has_other_id = !id.is_empty() && !self.id.is_empty() && id != self.id;
        let starts_arguments = read_string(&fields["arguments"]).starts_with('{');
        let has_ended = || serde_json::from_str::<Value>(&self.arguments_text).is_ok();
        !((has_other_id || starts_arguments) && has_ended())
    }

    fn append(&mut self, piece: &Value) {
        let fields = find_tool_fields(piece);
        // Some servers repeat the id and the name in every chunk, so only the first of each counts.
        if self.id.is_empty() {
            self.id = read_string(&piece["id"]);
        }
        if self.name.is_empty() {
            self.name = read_string(&fields["name"]);
        }
        self.arguments_text.push_str(&read_string(&fields["arguments"]));
        self.arguments_text.push_str(&read_string(&fields["input"]));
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
        "prompt_tokens_details": write_input_details(usage),
    })
}
