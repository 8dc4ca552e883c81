//! This module finds every tool that a request offers, wherever the harness has put it.
//!
//! [`Request::tools`](crate::Request::tools) holds only the definitions that are sent as JSON. A
//! harness may also name a tool in a message and leave its definition to a tool search, or declare
//! it in the description of a tool that runs code. The model can use all of these.

mod code_mode;
mod definitions;
mod name_lists;
#[cfg(test)]
mod tests;

use serde_json::Value;

use crate::Protocol;

/// This separates a namespace from a tool's own name.
const NAMESPACE_SEPARATOR: &str = "__";

/// This is a tool that the model can use, now or after a search.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct OfferedTool {
    /// The model calls the tool by this name, within its namespace.
    pub name: String,
    /// A call has to name this namespace too. It is spelled as the request spells it.
    pub namespace: Option<String>,
    /// This tells the model what the tool does. It is empty if the request only names the tool.
    pub description: String,
    /// This describes the arguments, usually as a JSON Schema. It is null if the request only names
    /// the tool. A tool in code mode that takes free text has `{"type": "string"}`.
    pub schema: Value,
    /// This says how the model reaches the tool.
    pub access: ToolAccess,
}

/// This says how the model reaches a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolAccess {
    /// The model can call the tool now. A deferred tool is like this once a search has loaded it.
    Direct,
    /// The model has to load the tool through a tool search first.
    Deferred,
    /// The model calls the tool as `tools.NAME(...)`, in a script that another tool runs.
    Code,
}

impl OfferedTool {
    /// Returns the name with its namespace, which is `mcp__SERVER__TOOL` for the tool of an MCP
    /// server. Some harnesses write `_` for each `-` in a server's or a tool's name.
    pub fn full_name(&self) -> String {
        match &self.namespace {
            Some(namespace) => {
                format!("{}{NAMESPACE_SEPARATOR}{}", namespace.trim_end_matches('_'), self.name)
            }
            None => self.name.clone(),
        }
    }
}

/// Returns each tool that the body of a request offers, once. If there are several ways to reach a
/// tool, its definition in JSON counts.
pub fn offered_tools(protocol: Protocol, body: &Value) -> Vec<OfferedTool> {
    let request = protocol.read_request(body);
    let mut tools = definitions::read_definitions(body);

    let declared = tools.iter().flat_map(|tool| code_mode::read_declarations(&tool.description));
    let named = name_lists::read_deferred_tools(&request);
    let others: Vec<OfferedTool> = declared.chain(named).collect();
    for other in others {
        if !tools.iter().any(|tool| tool.full_name() == other.full_name()) {
            tools.push(other);
        }
    }
    tools
}

/// Returns the namespaces, such as `mcp__SERVER`, whose tools the request offers without naming
/// them. Only a search reveals those tools, so until then [`offered_tools`] cannot list them.
pub fn deferred_namespaces(protocol: Protocol, body: &Value) -> Vec<String> {
    name_lists::read_deferred_namespaces(&protocol.read_request(body))
}
