//! This module reads the tools that a request defines in JSON.
//!
//! The protocols spell a definition in nearly the same way, and no field of one means something else
//! in another, so one reader serves them all.

use serde_json::Value;

use super::tool::{OfferedTool, ToolAccess};
use crate::protocol::json::{read_array, read_string};

/// A call to a tool in this namespace names no namespace.
const DEFAULT_NAMESPACE: &str = "functions";

const SCHEMA_FIELDS: [&str; 4] = ["input_schema", "parameters", "parametersJsonSchema", "format"];

/// Returns the tools that are defined at the end of the request's conversation.
pub(super) fn read_definitions(body: &Value) -> Vec<OfferedTool> {
    let mut tools = Definitions::default();
    for definition in read_array(&body["tools"]).iter().chain(read_array(&body["functions"])) {
        tools.define(definition, None, false);
    }

    for item in read_array(&body["input"]) {
        let is_loaded = item["type"] == "tool_search_output";
        if is_loaded || item["type"] == "additional_tools" {
            for definition in read_array(&item["tools"]) {
                tools.define(definition, None, is_loaded);
            }
        }
    }

    for message in read_array(&body["messages"]) {
        for block in read_array(&message["content"]) {
            tools.apply_block(block);
        }
    }
    tools.0
}

#[derive(Default)]
struct Definitions(Vec<OfferedTool>);

impl Definitions {
    /// Adds a tool, or all the tools of a namespace. A later definition replaces an earlier one.
    fn define(&mut self, entry: &Value, namespace: Option<&str>, is_loaded: bool) {
        if let Some(members) =
            entry["tools"].as_array().or(entry["functionDeclarations"].as_array())
        {
            let namespace = entry["name"].as_str().filter(|name| *name != DEFAULT_NAMESPACE);
            for member in members {
                self.define(member, namespace, is_loaded);
            }
            return;
        }

        // Chat Completions puts a tool's fields into an object that is named after its type.
        let fields = entry["type"].as_str().and_then(|kind| entry.get(kind)).unwrap_or(entry);
        let is_deferred = entry["defer_loading"] == true && !is_loaded;
        let schema = SCHEMA_FIELDS.iter().find_map(|field| fields.get(field));
        let tool = OfferedTool {
            name: read_name(entry, fields),
            namespace: namespace.map(String::from),
            description: read_string(&fields["description"]),
            schema: schema.cloned().unwrap_or_default(),
            access: if is_deferred { ToolAccess::Deferred } else { ToolAccess::Direct },
        };
        self.0.retain(|known| known.name != tool.name || known.namespace != tool.namespace);
        self.0.push(tool);
    }

    /// Follows a content block of the Messages protocol that loads, adds or removes a tool.
    fn apply_block(&mut self, block: &Value) {
        match block["type"].as_str() {
            Some("tool_result") => {
                for inner_block in read_array(&block["content"]) {
                    self.apply_block(inner_block);
                }
            }
            Some("tool_reference") => self.load(&block["tool_name"]),
            Some("tool_addition") => match block["tool"].get("definition") {
                Some(definition) => self.define(definition, None, true),
                None => self.load(&block["tool"]["name"]),
            },
            Some("tool_removal") => self.0.retain(|tool| block["tool"]["name"] != tool.name),
            _ => {}
        }
    }

    fn load(&mut self, name: &Value) {
        if let Some(tool) = self.0.iter_mut().find(|tool| *name == tool.name) {
            tool.access = ToolAccess::Direct;
        }
    }
}

/// A tool that is built into the provider has no name. It has a type, or in Gemini only one key.
fn read_name(entry: &Value, fields: &Value) -> String {
    match fields.get("name").or(entry.get("type")) {
        Some(name) => read_string(name),
        None => {
            entry.as_object().and_then(|entry| entry.keys().next().cloned()).unwrap_or_default()
        }
    }
}
