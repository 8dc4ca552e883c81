//! OpenAI's Responses protocol.

use serde_json::{Value, json};

use crate::conversation::{arguments_from, items, string, text_of};
use crate::{Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult, Usage};

pub(crate) fn read_request(body: &Value) -> Request {
    let said = |role, text: &Value| {
        text.as_str().map(|text| Message { role, parts: vec![Part::Text(text.to_owned())] })
    };
    let plain = [said(Role::System, &body["instructions"]), said(Role::User, &body["input"])];
    let messages = plain.into_iter().flatten().chain(items(&body["input"]).iter().map(message));
    let mut tools = Vec::new();
    add_tools(&body["tools"], &mut tools);
    Request {
        model: string(&body["model"]),
        stream: body["stream"] == true,
        wants_usage: true,
        messages: messages.collect(),
        tools,
    }
}

/// A namespace holds tools of its own, and a provider's built-in tool has only a type.
fn add_tools(offered: &Value, tools: &mut Vec<Tool>) {
    for tool in items(offered) {
        match tool.get("tools") {
            Some(inner) => add_tools(inner, tools),
            None => tools.push(Tool {
                name: string(tool.get("name").unwrap_or(&tool["type"])),
                description: string(&tool["description"]),
                schema: tool.get("parameters").unwrap_or(&tool["format"]).clone(),
            }),
        }
    }
}

fn message(item: &Value) -> Message {
    let call = |arguments| {
        Part::ToolCall(ToolCall {
            id: string(&item["call_id"]),
            name: string(&item["name"]),
            arguments,
        })
    };
    let (role, part) = match item["type"].as_str().unwrap_or("message") {
        "message" => {
            return Message { role: Role::named(&item["role"]), parts: parts(&item["content"]) };
        }
        "function_call" => (Role::Assistant, call(arguments_from(string(&item["arguments"])))),
        "custom_tool_call" => (Role::Assistant, call(string(&item["input"]).into())),
        "function_call_output" | "custom_tool_call_output" => {
            let result = ToolResult {
                call_id: string(&item["call_id"]),
                content: text_of(&parts(&item["output"])),
                is_error: None,
            };
            (Role::User, Part::ToolResult(result))
        }
        kind => (
            if kind == "reasoning" { Role::Assistant } else { Role::User },
            Part::Other(item.clone()),
        ),
    };
    Message { role, parts: vec![part] }
}

fn parts(content: &Value) -> Vec<Part> {
    let piece = |piece: &Value| {
        piece["text"]
            .as_str()
            .map_or_else(|| Part::Other(piece.clone()), |text| Part::Text(text.to_owned()))
    };
    match content {
        Value::String(text) => vec![Part::Text(text.clone())],
        pieces => items(pieces).iter().map(piece).collect(),
    }
}

pub(crate) fn read_document(response: &Value) -> Reply {
    let usage = &response["usage"];
    Reply {
        parts: items(&response["output"]).iter().flat_map(|item| message(item).parts).collect(),
        usage: Usage::including_cache(
            &usage["input_tokens"],
            &usage["input_tokens_details"],
            &usage["output_tokens"],
        ),
        complete: response["output"].is_array() && response["status"] != "failed",
    }
}

/// Each item comes whole when it is done, so the deltas before it can be ignored.
pub(crate) fn read_events(events: impl Iterator<Item = Value>) -> Reply {
    let mut reply = Reply::default();
    for event in events {
        match event["type"].as_str() {
            Some("response.output_item.done") => reply.parts.extend(message(&event["item"]).parts),
            Some("response.completed" | "response.incomplete") => {
                let whole = read_document(&event["response"]);
                let parts = if reply.parts.is_empty() { whole.parts } else { reply.parts };
                return Reply { parts, usage: whole.usage, complete: true };
            }
            _ => {}
        }
    }
    reply
}

pub(crate) fn document(request: &Request, reply: &Reply, serial: usize) -> Value {
    let usage = reply.usage.unwrap_or_default();
    let output = reply
        .parts
        .iter()
        .enumerate()
        .filter_map(|(index, part)| item(part, &format!("{serial:020}{index:04}")));
    json!({
        "id": format!("resp_{serial:024}"),
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": request.model,
        "output": output.collect::<Vec<_>>(),
        "usage": {
            "input_tokens": usage.input(),
            "input_tokens_details": {"cached_tokens": usage.cache_read},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input().saturating_add(usage.output),
        },
    })
}

fn item(part: &Part, id: &str) -> Option<Value> {
    Some(match part {
        Part::Text(text) => json!({
            "type": "message",
            "id": format!("msg_{id}"),
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        }),
        Part::ToolCall(ToolCall { id: call_id, name, arguments: Value::String(input) }) => {
            json!({"type": "custom_tool_call", "id": format!("ctc_{id}"), "call_id": call_id, "name": name, "input": input})
        }
        Part::ToolCall(ToolCall { id: call_id, name, arguments }) => {
            json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": call_id, "name": name, "arguments": arguments.to_string()})
        }
        Part::Other(item) => item.clone(),
        Part::Thinking { .. } | Part::ToolResult(_) => return None,
    })
}

pub(crate) fn event_stream(request: &Request, reply: &Reply, serial: usize) -> String {
    let response = document(request, reply, serial);
    let opening =
        json!({"id": response["id"], "object": "response", "status": "in_progress", "output": []});
    let mut events = vec![json!({"type": "response.created", "response": opening})];
    for (index, item) in items(&response["output"]).iter().enumerate() {
        let stages = ["response.output_item.added", "response.output_item.done"];
        events.extend(
            stages.map(|stage| json!({"type": stage, "output_index": index, "item": item})),
        );
    }
    events.push(json!({"type": "response.completed", "response": response}));
    crate::event_stream::write_named(&events)
}
