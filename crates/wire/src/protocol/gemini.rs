//! This module reads and writes the JSON of Google's Gemini protocol.
//!
//! A message is a list of parts, and each event of a stream is a whole reply with the next parts.
//! The path says which model to ask and whether to stream. [`ModelEndpoint`](crate::ModelEndpoint)
//! copies both into the body before it comes here.

use serde_json::{Value, json};

use super::codec::Codec;
use super::json::{read_array, read_string};
use super::vendor_api::{StreamStyle, Vendor, VendorApi};
use crate::{Bill, Message, Part, Reply, Request, Role, Tool, ToolCall, ToolResult};

const GOOGLE: Vendor = Vendor {
    name: "gemini",
    base_url: "https://generativelanguage.googleapis.com",
    version_prefix: "/v1beta",
    base_url_includes_version: false,
    key_header: "x-goog-api-key",
    key_prefix: "",
};

/// This is the codec of the Gemini protocol.
pub(super) struct GeminiCodec;

impl Codec for GeminiCodec {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn vendor_api(&self) -> &'static VendorApi {
        &VendorApi {
            vendor: &GOOGLE,
            completion_path: "/models/{model}:generateContent",
            stream_style: StreamStyle::Plain,
        }
    }

    fn read_request(&self, body: &Value) -> Request {
        let mut messages = Vec::new();
        if let Some(instruction) = body.get("systemInstruction") {
            messages.push(Message { role: Role::System, parts: read_parts(instruction) });
        }
        messages.extend(read_array(&body["contents"]).iter().map(read_message));

        let groups = read_array(&body["tools"]).iter();
        let declarations = groups.flat_map(|group| read_array(&group["functionDeclarations"]));
        Request {
            model: read_string(&body["model"]),
            stream: body["stream"] == true,
            wants_usage: true,
            messages,
            tools: declarations.map(read_tool).collect(),
        }
    }

    fn read_document(&self, document: &Value) -> Reply {
        self.read_events(std::slice::from_ref(document))
    }

    fn read_events(&self, events: &[Value]) -> Reply {
        let mut reply = Reply::default();
        for event in events {
            let candidate = &event["candidates"][0];
            for part in read_parts(&candidate["content"]) {
                append_part(&mut reply.parts, part);
            }
            // A prompt that the provider's filter blocks gets no candidate.
            reply.complete |= candidate["finishReason"].is_string()
                || event["promptFeedback"]["blockReason"].is_string();
        }
        reply.usage = self.read_bill(&self.summarize_events(events)).map(|bill| bill.usage());
        reply
    }

    fn summarize_events(&self, events: &[Value]) -> Value {
        // The counts are running totals.
        events.iter().rfind(|event| self.read_bill(event).is_some()).cloned().unwrap_or_default()
    }

    fn read_bill(&self, document: &Value) -> Option<Bill> {
        let bill = Bill::from_gemini_usage(&document["usageMetadata"])?;
        Some(bill.with_model(document["modelVersion"].as_str()))
    }

    fn write_document(&self, request: &Request, reply: &Reply, serial: usize) -> Value {
        let parts: Vec<Value> = reply.parts.iter().filter_map(write_part).collect();
        let usage = reply.usage.unwrap_or_default();
        json!({
            "candidates": [
                {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"},
            ],
            "usageMetadata": {
                "promptTokenCount": usage.input(),
                "cachedContentTokenCount": usage.cache_read,
                "candidatesTokenCount": usage.output,
                "totalTokenCount": usage.input().saturating_add(usage.output),
            },
            "modelVersion": request.model,
            "responseId": format!("response-{serial:024}"),
        })
    }

    fn write_events(&self, request: &Request, reply: &Reply, serial: usize) -> Vec<Value> {
        let mut last = self.write_document(request, reply, serial);
        let content = &mut last["candidates"][0]["content"];
        let first = json!({"candidates": [{"index": 0, "content": content}]});
        content["parts"] = json!([{"text": ""}]);
        vec![first, last]
    }

    fn is_content_event(&self, event: &Value) -> bool {
        !read_parts(&event["candidates"][0]["content"]).is_empty()
    }

    fn write_question(&self, _model: &str, instructions: &str, question: &str) -> Value {
        json!({
            "systemInstruction": {"parts": [{"text": instructions}]},
            "contents": [{"role": "user", "parts": [{"text": question}]}],
        })
    }
}

fn read_message(content: &Value) -> Message {
    let parts = read_parts(content);
    // Some clients send the results of tools under the model's role.
    let has_results = parts.iter().any(|part| matches!(part, Part::ToolResult(_)));
    let is_reply = content["role"] == "model" && !has_results;
    Message { role: if is_reply { Role::Assistant } else { Role::User }, parts }
}

fn read_parts(content: &Value) -> Vec<Part> {
    let parts = read_array(&content["parts"]).iter();
    parts.filter(|part| part["text"] != "").map(read_part).collect()
}

fn read_part(part: &Value) -> Part {
    if let Some(call) = part.get("functionCall") {
        let arguments = call.get("args").cloned().unwrap_or_else(|| json!({}));
        let name = read_string(&call["name"]);
        return Part::ToolCall(ToolCall { id: read_call_id(call), name, arguments });
    }
    if let Some(result) = part.get("functionResponse") {
        let response = &result["response"];
        return Part::ToolResult(ToolResult {
            call_id: read_call_id(result),
            content: read_result_text(response),
            is_error: response.get("error").map(|error| !error.is_null()),
        });
    }

    match part["text"].as_str().map(String::from) {
        Some(text) if part["thought"] == true => {
            Part::Thinking { text, signature: read_string(&part["thoughtSignature"]) }
        }
        Some(text) => Part::Text(text),
        None => Part::Other(part.clone()),
    }
}

/// Older models give a call no id, and a result then answers the earliest call of its name.
fn read_call_id(call_or_result: &Value) -> String {
    read_string(call_or_result.get("id").unwrap_or(&call_or_result["name"]))
}

/// A result must be an object, so clients wrap a tool's text in one field of their own choice.
fn read_result_text(response: &Value) -> String {
    let fields: Vec<&Value> =
        response.as_object().into_iter().flat_map(|map| map.values()).collect();
    match fields[..] {
        [Value::String(text)] => text.clone(),
        _ => response.to_string(),
    }
}

fn read_tool(declaration: &Value) -> Tool {
    let schema = declaration.get("parametersJsonSchema").unwrap_or(&declaration["parameters"]);
    Tool {
        name: read_string(&declaration["name"]),
        description: read_string(&declaration["description"]),
        schema: schema.clone(),
    }
}

/// Adds a streamed part, and joins it to the one before it if both are text or both are thought.
fn append_part(parts: &mut Vec<Part>, part: Part) {
    match (parts.last_mut(), &part) {
        (Some(Part::Text(text)), Part::Text(more)) => text.push_str(more),
        (Some(Part::Thinking { text, .. }), Part::Thinking { text: more, .. }) => {
            text.push_str(more);
        }
        _ => parts.push(part),
    }
}

/// Returns the JSON of `part`, or `None` for a part that a reply cannot hold.
fn write_part(part: &Part) -> Option<Value> {
    match part {
        Part::Text(text) => Some(json!({"text": text})),
        Part::Thinking { text, signature } => {
            Some(json!({"text": text, "thought": true, "thoughtSignature": signature}))
        }
        Part::ToolCall(ToolCall { id, name, arguments }) => {
            Some(json!({"functionCall": {"id": id, "name": name, "args": arguments}}))
        }
        Part::Other(part) => Some(part.clone()),
        Part::ToolResult(_) => None,
    }
}
