//! This module reads and writes the JSON of OpenAI's Responses protocol.
//!
//! A conversation is a flat list of items. An item is a message, a tool call, a tool's output or
//! the model's reasoning.

use serde_json::{Value, json};

use super::codec::Codec;
use super::json::{parse_arguments, read_array, read_role, read_string};
use super::openai_shared::{OPENAI, read_content, read_usage, write_input_details};
use super::vendor_api::{StreamStyle, VendorApi};
use crate::built_in_tools::is_built_in_call;
use crate::conversation::join_text_parts;
use crate::{Bill, Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult};

const ITEM_ADDED: &str = "response.output_item.added";
const ITEM_DONE: &str = "response.output_item.done";

/// This is the codec of the Responses protocol.
pub(super) struct ResponsesCodec;

impl Codec for ResponsesCodec {
    fn name(&self) -> &'static str {
        "openai-responses"
    }

    fn vendor_api(&self) -> &'static VendorApi {
        &VendorApi {
            vendor: &OPENAI,
            completion_path: "/responses",
            stream_style: StreamStyle::NamedEvents,
        }
    }

    fn read_request(&self, body: &Value) -> Request {
        let mut messages = Vec::new();
        if let Value::String(text) = &body["instructions"] {
            messages.push(Message { role: Role::System, parts: vec![Part::Text(text.clone())] });
        }
        match &body["input"] {
            Value::String(text) => {
                messages.push(Message { role: Role::User, parts: vec![Part::Text(text.clone())] });
            }
            items => messages.extend(read_array(items).iter().map(read_item)),
        }

        // Codex offers some models their tools in an item of the input.
        let mut tools = read_tools(&body["tools"]);
        for item in read_array(&body["input"]) {
            if item["type"] == "additional_tools" {
                tools.extend(read_tools(&item["tools"]));
            }
        }

        Request {
            model: read_string(&body["model"]),
            stream: body["stream"] == true,
            wants_usage: true,
            messages,
            tools,
        }
    }

    fn read_document(&self, response: &Value) -> Reply {
        let items = read_array(&response["output"]);
        Reply {
            parts: items.iter().flat_map(|item| read_item(item).parts).collect(),
            usage: read_usage(&response["usage"]),
            complete: response["output"].is_array() && response["status"] != "failed",
        }
    }

    fn read_events(&self, events: &[Value]) -> Reply {
        let mut parts = Vec::new();
        for event in events {
            match event["type"].as_str() {
                // An item is sent whole when it is done, so the deltas before it can be ignored.
                Some(ITEM_DONE) => parts.extend(read_item(&event["item"]).parts),
                Some("response.completed" | "response.incomplete") => {
                    let whole_reply = self.read_document(&event["response"]);
                    if parts.len() < whole_reply.parts.len() {
                        parts = whole_reply.parts;
                    }
                    return Reply { parts, usage: whole_reply.usage, complete: true };
                }
                _ => {}
            }
        }
        // A response that failed may still report what it used.
        let usage = read_usage(&find_last_response(events)["usage"]);
        Reply { parts, usage, complete: false }
    }

    fn summarize_events(&self, events: &[Value]) -> Value {
        let response = find_last_response(events);
        let done_events = events.iter().filter(|event| event["type"] == ITEM_DONE);
        let mut items: Vec<&Value> = done_events.map(|event| &event["item"]).collect();
        if items.len() < read_array(&response["output"]).len() {
            items = read_array(&response["output"]).iter().collect();
        }
        json!({
            "id": response["id"],
            "model": response["model"],
            "service_tier": response["service_tier"],
            "usage": response["usage"],
            "output": items,
        })
    }

    fn read_bill(&self, response: &Value) -> Option<Bill> {
        Bill::from_openai_reply(response)
    }

    fn find_continued_id<'a>(&self, body: &'a Value) -> Option<&'a str> {
        let conversation = &body["conversation"];
        let conversation_id = conversation.as_str().or(conversation["id"].as_str());
        body["previous_response_id"].as_str().or(conversation_id)
    }

    fn write_document(&self, request: &Request, reply: &Reply, serial: usize) -> Value {
        let mut items = Vec::new();
        for (index, part) in reply.parts.iter().enumerate() {
            items.extend(write_item(part, &format!("{serial:020}{index:04}")));
        }
        let usage = reply.usage.unwrap_or_default();

        json!({
            "id": format!("resp_{serial:024}"),
            "object": "response",
            "created_at": 0,
            "status": "completed",
            "model": request.model,
            "output": items,
            "usage": {
                "input_tokens": usage.input(),
                "input_tokens_details": write_input_details(usage),
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.input().saturating_add(usage.output),
            },
        })
    }

    fn write_events(&self, request: &Request, reply: &Reply, serial: usize) -> Vec<Value> {
        let response = self.write_document(request, reply, serial);
        let empty_response = json!({
            "id": response["id"],
            "object": "response",
            "status": "in_progress",
            "output": [],
        });

        let mut events = vec![json!({"type": "response.created", "response": empty_response})];
        for (index, item) in read_array(&response["output"]).iter().enumerate() {
            events.push(json!({"type": ITEM_ADDED, "output_index": index, "item": item}));
            events.push(json!({"type": ITEM_DONE, "output_index": index, "item": item}));
        }
        events.push(json!({"type": "response.completed", "response": response}));
        events
    }

    fn is_content_event(&self, event: &Value) -> bool {
        event["type"] == ITEM_ADDED
    }

    fn write_question(&self, model: &str, instructions: &str, question: &str) -> Value {
        json!({
            "model": model,
            "instructions": instructions,
            "input": [{"role": "user", "content": question}],
        })
    }
}

/// Returns the latest state of the whole response that a stream has sent.
fn find_last_response(events: &[Value]) -> &Value {
    events.iter().rev().find_map(|event| event.get("response")).unwrap_or(&Value::Null)
}

/// Reads a list of tools. A namespace in the list is replaced by the tools that it holds.
fn read_tools(list: &Value) -> Vec<Tool> {
    let mut tools = Vec::new();
    for entry in read_array(list) {
        match entry.get("tools") {
            Some(namespace_tools) => tools.extend(read_tools(namespace_tools)),
            None => tools.push(read_tool(entry)),
        }
    }
    tools
}

fn read_tool(tool: &Value) -> Tool {
    // A tool that is built into the provider has a type but no name.
    let name = tool.get("name").unwrap_or(&tool["type"]);
    // A tool that takes free text has a format in place of parameters.
    let schema = tool.get("parameters").unwrap_or(&tool["format"]);
    Tool {
        name: read_string(name),
        description: read_string(&tool["description"]),
        schema: schema.clone(),
    }
}

/// Reads one item of a conversation as a message of its own.
fn read_item(item: &Value) -> Message {
    match item["type"].as_str().unwrap_or("message") {
        "message" => {
            Message { role: read_role(&item["role"]), parts: read_content(&item["content"]) }
        }
        "function_call" => read_tool_call(item, parse_arguments(read_string(&item["arguments"]))),
        "custom_tool_call" => read_tool_call(item, Value::String(read_string(&item["input"]))),
        "function_call_output" | "custom_tool_call_output" => read_tool_output(item),
        kind if kind == "reasoning" || is_built_in_call(item) => {
            Message { role: Role::Assistant, parts: vec![Part::Other(item.clone())] }
        }
        _ => Message { role: Role::User, parts: vec![Part::Other(item.clone())] },
    }
}

fn read_tool_call(item: &Value, arguments: Value) -> Message {
    let call =
        ToolCall { id: read_string(&item["call_id"]), name: read_string(&item["name"]), arguments };
    Message { role: Role::Assistant, parts: vec![Part::ToolCall(call)] }
}

fn read_tool_output(item: &Value) -> Message {
    let result = ToolResult {
        call_id: read_string(&item["call_id"]),
        content: join_text_parts(&read_content(&item["output"])),
        is_error: None,
    };
    Message { role: Role::User, parts: vec![Part::ToolResult(result)] }
}

/// Returns the output item for `part`, or `None` for a part that this protocol cannot send.
fn write_item(part: &Part, id_suffix: &str) -> Option<Value> {
    match part {
        Part::Text(text) => Some(json!({
            "type": "message",
            "id": format!("msg_{id_suffix}"),
            "role": "assistant",
            "status": "completed",
            "content": [{"type": "output_text", "text": text, "annotations": []}],
        })),
        Part::ToolCall(call) => Some(write_tool_call(call, id_suffix)),
        Part::Other(item) => Some(item.clone()),
        Part::Thinking { .. } | Part::ToolResult(_) => None,
    }
}

fn write_tool_call(call: &ToolCall, id_suffix: &str) -> Value {
    match &call.arguments {
        Value::String(free_text) => json!({
            "type": "custom_tool_call",
            "id": format!("ctc_{id_suffix}"),
            "call_id": call.id,
            "name": call.name,
            "input": free_text,
        }),
        arguments => json!({
            "type": "function_call",
            "id": format!("fc_{id_suffix}"),
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments.to_string(),
        }),
    }
}
