//! OpenAI's Chat Completions protocol.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::conversation::{arguments_from, items, string, text_of};
use crate::{Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult, Usage};

pub(crate) fn read_request(body: &Value) -> Request {
    let stream = body["stream"] == true;
    let messages = items(&body["messages"])
        .iter()
        .map(|message| Message { role: Role::named(&message["role"]), parts: parts(message) });
    let tools = items(&body["tools"]).iter().map(|tool| Tool {
        name: string(&tool["function"]["name"]),
        description: string(&tool["function"]["description"]),
        schema: tool["function"]["parameters"].clone(),
    });
    Request {
        model: string(&body["model"]),
        stream,
        wants_usage: !stream || body["stream_options"]["include_usage"] == true,
        messages: messages.collect(),
        tools: tools.collect(),
    }
}

fn parts(message: &Value) -> Vec<Part> {
    let mut parts: Vec<Part> = match &message["content"] {
        Value::String(text) if text.is_empty() => Vec::new(),
        Value::String(text) => vec![Part::Text(text.clone())],
        pieces => items(pieces)
            .iter()
            .map(|piece| match piece["text"].as_str() {
                Some(text) => Part::Text(text.to_owned()),
                None => Part::Other(piece.clone()),
            })
            .collect(),
    };
    if message["role"] == "tool" {
        let call_id = string(&message["tool_call_id"]);
        return vec![Part::ToolResult(ToolResult {
            call_id,
            content: text_of(&parts),
            is_error: None,
        })];
    }
    parts.extend(items(&message["tool_calls"]).iter().map(|call| {
        Part::ToolCall(ToolCall {
            id: string(&call["id"]),
            name: string(&call["function"]["name"]),
            arguments: arguments_from(string(&call["function"]["arguments"])),
        })
    }));
    parts
}

pub(crate) fn read_document(completion: &Value) -> Reply {
    let message = &completion["choices"][0]["message"];
    Reply {
        parts: parts(message),
        usage: read_usage(&completion["usage"]),
        complete: message.is_object(),
    }
}

fn read_usage(usage: &Value) -> Option<Usage> {
    Usage::including_cache(
        &usage["prompt_tokens"],
        &usage["prompt_tokens_details"],
        &usage["completion_tokens"],
    )
}

pub(crate) fn read_events(chunks: impl Iterator<Item = Value>) -> Reply {
    #[derive(Default)]
    struct Pieces {
        id: String,
        name: String,
        arguments: String,
    }

    let mut reply = Reply::default();
    let mut text = String::new();
    let mut calls: BTreeMap<Option<u64>, Pieces> = BTreeMap::new();
    for chunk in chunks {
        let choice = &chunk["choices"][0];
        reply.usage = read_usage(&chunk["usage"]).or(reply.usage);
        reply.complete |= choice["finish_reason"].is_string();
        text.push_str(&string(&choice["delta"]["content"]));
        for piece in items(&choice["delta"]["tool_calls"]) {
            let call = calls.entry(piece["index"].as_u64()).or_default();
            // Some servers repeat the id and name in every chunk.
            if call.id.is_empty() {
                call.id = string(&piece["id"]);
            }
            if call.name.is_empty() {
                call.name = string(&piece["function"]["name"]);
            }
            call.arguments.push_str(&string(&piece["function"]["arguments"]));
        }
    }
    reply.parts.extend((!text.is_empty()).then_some(Part::Text(text)));
    reply.parts.extend(calls.into_values().map(|Pieces { id, name, arguments }| {
        Part::ToolCall(ToolCall { id, name, arguments: arguments_from(arguments) })
    }));
    reply
}

pub(crate) fn document(request: &Request, reply: &Reply, serial: usize) -> Value {
    let choice =
        json!({"index": 0, "message": message(reply), "finish_reason": finish_reason(reply)});
    let mut completion = envelope("chat.completion", request, serial, vec![choice]);
    completion["usage"] = usage(reply);
    completion
}

pub(crate) fn event_stream(request: &Request, reply: &Reply, serial: usize) -> String {
    let chunk = |choices| envelope("chat.completion.chunk", request, serial, choices);
    let mut chunks = vec![
        chunk(vec![json!({"index": 0, "delta": message(reply), "finish_reason": null})]),
        chunk(vec![json!({"index": 0, "delta": {}, "finish_reason": finish_reason(reply)})]),
    ];
    if request.wants_usage {
        let mut last = chunk(Vec::new());
        last["usage"] = usage(reply);
        chunks.push(last);
    }
    chunks
        .iter()
        .map(|chunk| format!("data: {chunk}\n\n"))
        .chain(["data: [DONE]\n\n".to_owned()])
        .collect()
}

fn envelope(object: &str, request: &Request, serial: usize, choices: Vec<Value>) -> Value {
    let id = format!("chatcmpl-{serial:024}");
    json!({"id": id, "object": object, "created": 0, "model": request.model, "choices": choices})
}

fn message(reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text()});
    let calls = reply.tool_calls().enumerate().map(|(index, call)| {
        let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
        json!({"index": index, "id": call.id, "type": "function", "function": function})
    });
    let calls: Vec<Value> = calls.collect();
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

fn finish_reason(reply: &Reply) -> &'static str {
    if reply.tool_calls().next().is_some() { "tool_calls" } else { "stop" }
}

fn usage(reply: &Reply) -> Value {
    let usage = reply.usage.unwrap_or_default();
    json!({
        "prompt_tokens": usage.input(),
        "completion_tokens": usage.output,
        "total_tokens": usage.input().saturating_add(usage.output),
        "prompt_tokens_details": {"cached_tokens": usage.cache_read},
    })
}
