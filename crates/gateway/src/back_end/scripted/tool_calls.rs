//! This module plays a solution to a harness that offers tools, with one tool call for each step.
//!
//! A step uses the tool that the manifest names for it. If the request does not offer that tool,
//! the step becomes a shell command. If there is no shell either, the step is skipped.

use canarygrid_harnesses::{StepTool, StepTools, fill_template};
use canarygrid_scenarios::{Scenario, Step, WORKSPACE};
use canarygrid_wire::{Part, Reply, Request, Tool, ToolCall};
use serde_json::{Value, json};

use super::dialect::{DEFAULT_MESSAGE, PlayedReply};
use super::edited_files::EditedFiles;

/// A call's id is this prefix and the index of its step. The harness sends the id back in its next
/// request, which shows how far the solution has come.
const CALL_ID_PREFIX: &str = "toolu_step_";

/// A tool that takes text in a parameter with one of these names is taken for a shell.
const COMMAND_PARAMETERS: [&str; 2] = ["command", "cmd"];

/// These are the values for the placeholders in a tool's arguments, each with its name.
type PlaceholderValues<'a> = [(&'a str, Option<&'a str>)];

/// An invocation is a tool call that has no id yet.
struct ToolInvocation {
    name: String,
    arguments: Value,
}

impl ToolInvocation {
    fn into_part(self, step_index: usize) -> Part {
        let id = format!("{CALL_ID_PREFIX}{step_index:04}");
        Part::ToolCall(ToolCall { id, name: self.name, arguments: self.arguments })
    }
}

/// Returns the reply that continues the conversation in `request`.
///
/// If that conversation holds none of our tool calls, the reply starts from `first_step`.
pub(super) fn play(
    steps: &[Step],
    scenario: &Scenario,
    tools: &StepTools,
    request: &Request,
    first_step: usize,
) -> PlayedReply {
    let start = match find_last_played_step(request) {
        Some(index) => index.saturating_add(1),
        None => first_step,
    };

    // A patch quotes the file as the earlier steps have left it.
    let mut files = EditedFiles::new(scenario);
    for step in steps.iter().take(start) {
        files.apply(step);
    }

    let mut parts = Vec::new();
    let mut skipped_steps = Vec::new();
    for (index, step) in steps.iter().enumerate().skip(start) {
        if let Step::Say(text) = step {
            // Of several messages in a row, only the last is sent.
            parts = vec![Part::Text(text.clone())];
            continue;
        }

        let patch = files.apply(step).map(|edit| edit.to_patch());
        let invocation = invoke_step_tool(step, patch.as_deref(), tools, request)
            .or_else(|| invoke_shell(step, tools, request));
        match invocation {
            Some(invocation) => {
                parts.push(invocation.into_part(index));
                return PlayedReply {
                    reply: Reply::of(parts),
                    skipped_steps,
                    next_step: index + 1,
                };
            }
            None => skipped_steps.push(index),
        }
    }

    if parts.is_empty() {
        parts.push(Part::Text(DEFAULT_MESSAGE.to_owned()));
    }

    // The call to the `finish` tool counts as one more step after the last, so it is made only
    // once.
    let finish_step = steps.len();
    if start <= finish_step
        && let Some(finish_tool) = &tools.finish
        && let Some(invocation) = invoke_tool(finish_tool, &[], request)
    {
        parts.push(invocation.into_part(finish_step));
    }
    PlayedReply { reply: Reply::of(parts), skipped_steps, next_step: finish_step }
}

/// Returns the index of the step that the last of our tool calls in `request` played.
fn find_last_played_step(request: &Request) -> Option<usize> {
    request.parts().rev().find_map(|part| match part {
        Part::ToolCall(call) => call.id.strip_prefix(CALL_ID_PREFIX)?.parse().ok(),
        // A request that continues a stored conversation holds the result without its call.
        Part::ToolResult(result) => result.call_id.strip_prefix(CALL_ID_PREFIX)?.parse().ok(),
        _ => None,
    })
}

/// Invokes the tool that the manifest names for this kind of step, if `request` offers it.
fn invoke_step_tool(
    step: &Step,
    patch: Option<&str>,
    tools: &StepTools,
    request: &Request,
) -> Option<ToolInvocation> {
    let (tool, step_values) = match step {
        Step::Read(_) => (&tools.read, vec![]),
        Step::Search(pattern) => (&tools.search, vec![("pattern", pattern)]),
        Step::Edit { old, new, .. } => (&tools.edit, vec![("old", old), ("new", new)]),
        Step::Write { content, .. } => (&tools.write, vec![("content", content)]),
        Step::Shell(command) => (&tools.shell, vec![("command", command)]),
        Step::Delegate(prompt) => (&tools.delegate, vec![("prompt", prompt)]),
        Step::Say(_) => return None,
    };

    let absolute_path = step.path().map(|path| format!("{WORKSPACE}/{path}"));
    let mut values = vec![("path", absolute_path.as_deref()), ("patch", patch)];
    for (name, text) in step_values {
        values.push((name, Some(text)));
    }
    invoke_tool(tool.as_ref()?, &values, request)
}

/// Runs the step as a command in the manifest's shell tool, or else in any tool that takes one.
fn invoke_shell(step: &Step, tools: &StepTools, request: &Request) -> Option<ToolInvocation> {
    let command = step.shell_command()?;

    let shell_step = Step::Shell(command.clone());
    if let Some(invocation) = invoke_step_tool(&shell_step, None, tools, request) {
        return Some(invocation);
    }

    request.tools.iter().find_map(|tool| {
        let parameter = find_command_parameter(tool)?;
        Some(ToolInvocation { name: tool.name.clone(), arguments: json!({parameter: command}) })
    })
}

/// Returns the name of the parameter in which `tool` takes a shell command, if it has one.
fn find_command_parameter(tool: &Tool) -> Option<&'static str> {
    COMMAND_PARAMETERS.into_iter().find(|&name| {
        let schema = &tool.schema["properties"][name];
        // An editor tool can have a `command` too, but it is limited to a few verbs.
        schema["type"] == "string" && schema["enum"].is_null()
    })
}

/// Invokes `tool` with `values` in its placeholders, if `request` offers it.
fn invoke_tool(
    tool: &StepTool,
    values: &PlaceholderValues,
    request: &Request,
) -> Option<ToolInvocation> {
    let name = tool.offered_in(request)?.to_owned();
    let template = match &tool.input {
        Some(free_text) => Value::String(free_text.clone()),
        None => Value::Object(tool.arguments.clone()),
    };
    Some(ToolInvocation { name, arguments: fill_strings(&template, values) })
}

/// Fills the placeholders in every string of `template`. A string that lacks a value becomes null.
fn fill_strings(template: &Value, values: &PlaceholderValues) -> Value {
    match template {
        Value::String(text) => fill_template(text, values).into(),
        Value::Array(items) => items.iter().map(|item| fill_strings(item, values)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), fill_strings(field, values))).collect()
        }
        other => other.clone(),
    }
}
