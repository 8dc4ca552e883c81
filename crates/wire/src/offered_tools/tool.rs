//! This module defines a tool that a request offers, and the ways in which the model reaches one.

use serde_json::Value;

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
