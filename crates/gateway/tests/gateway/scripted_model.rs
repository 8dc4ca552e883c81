//! This module holds a conversation with the scripted model, as a harness would.

use std::sync::Arc;

use canarygrid_gateway::{BackEnd, Gateway, GatewayOptions, Script};
use canarygrid_scenarios::Scenario;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::client::send;

pub(crate) const PROMPT: &str = "Do the task.";

/// This is a gateway that plays one scenario.
pub(crate) struct ScriptedModel {
    pub(crate) script: Arc<Script>,
    gateway: Gateway,
}

impl ScriptedModel {
    /// `fields` are the lines of the scenario after its prompt and its check.
    pub(crate) fn new(harness: &str, fields: &str) -> Self {
        let manifest = canarygrid_harnesses::builtin(harness).unwrap().unwrap();
        let yaml = format!("prompt: {PROMPT}\nsuccess: 'true'\n{fields}");
        let scenario = Arc::new(Scenario::of("task", &yaml, &[]).unwrap());

        let mut options = GatewayOptions::default();
        let turns = &scenario.definition.turns;
        options.later_prompts = turns.iter().map(|turn| turn.prompt.clone()).collect();
        let steps = scenario.definition.script(None);
        let script = Arc::new(Script::with_turns(&manifest, scenario, steps));
        let back_end = BackEnd::Scripted(Arc::clone(&script));
        let gateway = Gateway::with_options(&manifest, PROMPT, back_end, Vec::new(), options);
        Self { script, gateway }
    }

    /// Returns the whole HTTP response to a request. Each of `headers` ends in a line break.
    pub(crate) async fn post(&self, target: &str, headers: &str, body: &Value) -> String {
        let body = body.to_string();
        let head = format!("{headers}connection: close\r\ncontent-length: {}", body.len());
        let request = format!("POST {target} HTTP/1.1\r\n{head}\r\n\r\n{body}");

        let mut response = String::new();
        send(&self.gateway, &request).await.read_to_string(&mut response).await.unwrap();
        response
    }

    /// Sends a request in the Messages protocol, adds the reply to it, and returns the reply's
    /// blocks.
    pub(crate) async fn next_message(&self, request: &mut Value) -> Value {
        let content = self.post_for_json("/v1/messages", request).await["content"].take();
        push(&mut request["messages"], json!({"role": "assistant", "content": content}));
        content
    }

    /// Sends a request in the Responses protocol, adds the reply to it, and returns the reply's last
    /// item.
    pub(crate) async fn next_item(&self, request: &mut Value) -> Value {
        let output = self.post_for_json("/v1/responses", request).await["output"].take();
        let items = output.as_array().unwrap();
        request["input"].as_array_mut().unwrap().extend(items.iter().cloned());
        items.last().unwrap().clone()
    }

    async fn post_for_json(&self, target: &str, request: &Value) -> Value {
        let response = self.post(target, "", request).await;
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}

/// Returns a first request in the Messages protocol that offers the tools with these names.
pub(crate) fn start_conversation(prompt: &str, tools: &[&str]) -> Value {
    let schema = json!({"type": "object"});
    let tools: Value =
        tools.iter().map(|name| json!({"name": name, "input_schema": schema})).collect();
    json!({"messages": [{"role": "user", "content": prompt}], "tools": tools})
}

/// Adds a message that answers each tool call among `blocks` with `content`.
pub(crate) fn answer_calls(request: &mut Value, blocks: &Value, content: &Value) {
    let calls = blocks.as_array().unwrap().iter().filter(|block| block["type"] == "tool_use");
    let results: Value = calls
        .map(|call| json!({"type": "tool_result", "tool_use_id": call["id"], "content": content}))
        .collect();
    push(&mut request["messages"], json!({"role": "user", "content": results}));
}

pub(crate) fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}
