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
mod tool;

use serde_json::Value;

pub use self::tool::{OfferedTool, ToolAccess};
use crate::ModelProtocol;

/// Returns each tool that the body of a request offers, once. If there are several ways to reach a
/// tool, its definition in JSON counts.
pub fn offered_tools(protocol: ModelProtocol, body: &Value) -> Vec<OfferedTool> {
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
pub fn deferred_namespaces(protocol: ModelProtocol, body: &Value) -> Vec<String> {
    name_lists::read_deferred_namespaces(&protocol.read_request(body))
}
