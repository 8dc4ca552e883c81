//! This module writes the JavaScript with which a model calls tools in code mode.
//!
//! There the model has one tool that runs a script, and whose description declares the others. A
//! script and a command in it both return early unless they are told how long to wait.

use canarygrid_wire::{OfferedTool, ToolAccess};
use serde_json::{Value, json};

/// The description of the tool that runs scripts has this before each tool that they can call.
const DECLARATION: &str = "declare const tools";
/// A script finds the tools that are not declared in a list of this name.
const TOOL_LIST: &str = "ALL_TOOLS";

/// This parameter says how long a call may run before it returns what it has so far.
const WAIT_PARAMETER: &str = "yield_time_ms";
/// The harness lowers this to the longest wait that it allows.
const WAIT_MILLISECONDS: u64 = 3_600_000;
/// A command that is still running returns this field, and another tool takes it to wait further.
const SESSION_FIELD: &str = "session_id";

/// Returns whether `tool` is the one that runs scripts.
pub(super) fn runs_code(tool: &OfferedTool) -> bool {
    tool.access == ToolAccess::Direct && tool.description.contains(DECLARATION)
}

/// Returns `name` with `_` for each sign that cannot be in a JavaScript identifier.
pub(super) fn to_identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// Returns a script that calls one tool and prints its result.
pub(super) fn write_call(name: &str, arguments: &Value) -> String {
    let options = json!({WAIT_PARAMETER: WAIT_MILLISECONDS});
    format!("// @exec: {options}\ntext(await tools.{}({arguments}));", to_identifier(name))
}

/// Returns a script that prints, one on each line, the names of the tools that may be among `names`.
/// Returns `None` if `runner` gives its scripts no list of tools.
pub(super) fn write_search(runner: &OfferedTool, names: &[&str]) -> Option<String> {
    if !runner.description.contains(TOOL_LIST) {
        return None;
    }
    let wanted: Value = names.iter().map(|name| to_identifier(name)).collect();
    Some(format!(
        "for (const {{ name }} of {TOOL_LIST}) if ({wanted}.some(end => name.endsWith(end))) text(name);"
    ))
}

/// Tells a tool of code mode to wait as long as it can, if it can be told.
pub(super) fn ask_to_wait(tool: &OfferedTool, arguments: &mut Value) {
    if tool.access == ToolAccess::Code
        && tool.schema["properties"][WAIT_PARAMETER].is_object()
        && let Value::Object(fields) = arguments
    {
        fields.entry(WAIT_PARAMETER).or_insert(WAIT_MILLISECONDS.into());
    }
}

/// Returns the tool and the arguments that wait for a command, if `result` says that it still runs.
pub(super) fn find_wait<'a>(
    tools: &'a [OfferedTool],
    result: &str,
) -> Option<(&'a OfferedTool, Value)> {
    let tool = tools.iter().find(|tool| {
        tool.access == ToolAccess::Code && tool.schema["required"] == json!([SESSION_FIELD])
    })?;
    // The result is JSON, but may have been cut short. Quotes in the command's output are escaped.
    let (_, after_field) = result.split_once(&format!("\"{SESSION_FIELD}\":"))?;
    let session: u64 = after_field.split([',', '}']).next()?.trim().parse().ok()?;

    let mut arguments = json!({SESSION_FIELD: session});
    ask_to_wait(tool, &mut arguments);
    Some((tool, arguments))
}
