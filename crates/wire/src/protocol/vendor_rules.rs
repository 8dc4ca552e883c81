//! This module checks a request by the rules for which the protocol's vendor would refuse it.
//!
//! The codecs read any request. These rules are for a scripted model that is told to be as strict
//! as a real one.

use std::collections::BTreeSet;

use serde_json::Value;

use super::json::read_array;
use crate::{ModelProtocol, Part, Request, Role};

const MAX_CACHE_MARKS: usize = 4;
const MAX_NAME_BYTES: usize = 128;
const MAX_CHAT_NAME_BYTES: usize = 64;
/// The outermost level of a tool's schema may have none of these.
const COMBINATORS: [&str; 3] = ["oneOf", "anyOf", "allOf"];

impl ModelProtocol {
    /// Checks the body of a request, and describes the first of the vendor's rules that it breaks.
    pub fn check_vendor_rules(self, body: &Value) -> Result<(), String> {
        self.check_tools(&body["tools"])?;
        for item in read_array(&body["input"]) {
            self.check_tools(&item["tools"])?;
        }
        if self == Self::AnthropicMessages {
            check_blocks(body)?;
        }
        // The provider holds the calls that such a request answers.
        if self.find_continued_id(body).is_some() {
            return Ok(());
        }
        self.check_pairs(&self.read_request(body))
    }

    /// Checks one list of tools. Each namespace in it is a list of its own.
    fn check_tools(self, list: &Value) -> Result<(), String> {
        let max_bytes = if self == Self::OpenaiChat { MAX_CHAT_NAME_BYTES } else { MAX_NAME_BYTES };
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);

        let mut names = BTreeSet::new();
        for entry in read_array(list) {
            self.check_tools(&entry["tools"])?;
            let tool = entry.get("function").unwrap_or(entry);
            let Some(name) = tool["name"].as_str() else { continue };
            if name.is_empty() || name.len() > max_bytes || !name.bytes().all(is_legal) {
                return Err(format!(
                    "the tool name {name:?} does not match ^[a-zA-Z0-9_-]{{1,{max_bytes}}}$"
                ));
            }
            if !names.insert(name) {
                return Err(format!("tool names must be unique, and {name:?} is not"));
            }
            if let Some(schema) = tool.get("input_schema").or(tool.get("parameters"))
                && (schema["type"] != "object"
                    || COMBINATORS.iter().any(|name| schema.get(name).is_some()))
            {
                return Err(format!("the schema of the tool {name:?} is not a plain object"));
            }
        }
        Ok(())
    }

    fn check_pairs(self, request: &Request) -> Result<(), String> {
        // Only the Responses protocol lets other items, or further results, follow a call.
        let is_strict = self != Self::OpenaiResponses;
        let mut called = BTreeSet::new();
        let mut unanswered = BTreeSet::new();
        let mut is_answering = false;

        'messages: for message in &request.messages {
            for part in &message.parts {
                if let Part::ToolResult(result) = part {
                    let id = &result.call_id;
                    if !unanswered.remove(id) && (is_strict || !called.contains(id)) {
                        return Err(format!("the tool result {id:?} answers no call before it"));
                    }
                    is_answering = !unanswered.is_empty();
                    continue;
                }
                let interrupts = is_answering || message.role != Role::Assistant;
                if is_strict && interrupts && !unanswered.is_empty() {
                    break 'messages;
                }
                if let Part::ToolCall(call) = part {
                    if !called.insert(&call.id) && is_strict {
                        return Err(format!("the id of the tool call {:?} is not unique", call.id));
                    }
                    unanswered.insert(&call.id);
                }
            }
        }
        match unanswered.first() {
            Some(id) => Err(format!("the tool call {id:?} has no result right after it")),
            None => Ok(()),
        }
    }
}

/// Checks the content blocks of a request in the Messages protocol.
fn check_blocks(body: &Value) -> Result<(), String> {
    let messages = read_array(&body["messages"]);
    let message_blocks = messages.iter().flat_map(|message| read_array(&message["content"]));
    let blocks: Vec<&Value> = read_array(&body["system"]).iter().chain(message_blocks).collect();

    let is_blank = |text: &Value| text.as_str().is_some_and(|text| text.trim().is_empty());
    if blocks.iter().any(|block| block["type"] == "text" && is_blank(&block["text"]))
        || messages.iter().any(|message| message["role"] == "user" && is_blank(&message["content"]))
    {
        return Err("text content blocks must be non-empty".to_owned());
    }

    let inner_blocks = blocks.iter().flat_map(|block| read_array(&block["content"]));
    let markable = blocks.iter().copied().chain(inner_blocks).chain(read_array(&body["tools"]));
    let marks = markable.chain([body]).filter(|value| value["cache_control"].is_object()).count();
    if marks > MAX_CACHE_MARKS {
        return Err(format!("{marks} blocks have cache_control, and {MAX_CACHE_MARKS} may"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(id: &str) -> Value {
        json!({"type": "tool_use", "id": id})
    }

    fn result(id: &str) -> Value {
        json!({"type": "tool_result", "tool_use_id": id})
    }

    fn exchange(calls: &[Value], answers: &[Value]) -> Value {
        json!({"messages": [
            {"role": "assistant", "content": calls},
            {"role": "user", "content": answers},
        ]})
    }

    #[test]
    fn each_broken_rule_is_named() {
        let text = json!({"type": "text", "text": "a"});
        let marked = json!({"type": "text", "text": "a", "cache_control": {}});
        let good = exchange(&[call("a"), call("b")], &[result("b"), result("a"), text.clone()]);
        assert_eq!(ModelProtocol::AnthropicMessages.check_vendor_rules(&good), Ok(()));

        for (body, expected) in [
            (exchange(&[call("a"), call("b")], &[result("a")]), "\"b\" has no result"),
            (exchange(&[call("a")], &[text, result("a")]), "\"a\" has no result"),
            (exchange(&[call("a")], &[result("a"), result("a")]), "answers no call"),
            (exchange(&[call("a"), call("a")], &[result("a")]), "not unique"),
            (exchange(&[], &[json!({"type": "text", "text": " "})]), "non-empty"),
            (json!({"system": vec![marked; 4], "cache_control": {}}), "5 blocks"),
            (json!({"tools": [{"name": "a.b"}]}), "does not match"),
            (json!({"tools": [{"name": "a"}, {"name": "a"}]}), "must be unique"),
            (json!({"tools": [{"name": "a", "input_schema": {}}]}), "plain object"),
        ] {
            let problem = ModelProtocol::AnthropicMessages.check_vendor_rules(&body).unwrap_err();
            assert!(problem.contains(expected), "{problem}");
        }
    }

    #[test]
    fn a_responses_request_may_repeat_a_name_in_a_namespace_and_answer_a_call_late() {
        let mut body = json!({
            "tools": [{"name": "a"}, {"name": "group", "tools": [{"name": "a"}]}],
            "input": [
                {"type": "function_call", "call_id": "a"},
                {"role": "developer", "content": "A note."},
                {"type": "function_call_output", "call_id": "a"},
            ],
        });
        assert_eq!(ModelProtocol::OpenaiResponses.check_vendor_rules(&body), Ok(()));

        body["input"][2]["call_id"] = json!("b");
        assert!(ModelProtocol::OpenaiResponses.check_vendor_rules(&body).is_err());
    }
}
