//! This module chooses the tool and the arguments for one step.
//!
//! A basic step uses the tool that the manifest names for it. If the request does not offer that
//! tool, the step becomes a shell command. If there is no shell either, the step cannot be played.

use std::iter;

use canarygrid_harnesses::{Placeholder, StepTool, StepTools, fill_template};
use canarygrid_scenarios::{NamedCall, Step, WORKSPACE};
use canarygrid_wire::OfferedTool;
use serde_json::{Map, Value, json};

use super::call_id::Place;
use super::code_mode;
use super::edited_files::EditedFiles;
use super::toolbox::{Move, Toolbox};

/// A tool that takes text in a parameter with one of these names is taken for a shell.
const COMMAND_PARAMETERS: [&str; 2] = ["command", "cmd"];

/// These are the values for the placeholders in a tool's arguments, each with its name.
type PlaceholderValues<'a> = [(&'a str, Option<&'a str>)];

/// An invocation is a tool with its arguments.
type Invocation<'a> = (&'a OfferedTool, Value);

/// Plays a basic step, and applies it to `files`.
pub(super) fn play_basic_step<'a>(
    step: &'a Step,
    files: &mut EditedFiles<'a>,
    tools: &StepTools,
    toolbox: &Toolbox,
    place: Place,
) -> Option<Move> {
    let needs_shell = tools.write_only_creates
        && matches!(step, Step::Write { path, .. } if !files.is_free(path));
    let patch = files.apply(step).map(|edit| edit.to_patch());
    let written = files.as_a_model_writes(step);
    let (tool, mut arguments) = invoke_step_tool(&written, patch.as_deref(), tools, toolbox)
        .filter(|_| !needs_shell)
        .or_else(|| invoke_shell(step, tools, toolbox))?;
    code_mode::ask_to_wait(tool, &mut arguments);
    toolbox.call(tool, arguments, place)
}

/// Plays a `call` step. Returns `None` if its tool is not there, or a capture finds nothing.
pub(super) fn play_named_call(call: &NamedCall, toolbox: &Toolbox, place: Place) -> Option<Move> {
    let mut values = Vec::new();
    for (name, pattern) in &call.capture {
        let mut results = toolbox.request.tool_results().rev();
        let found = results.find_map(|result| pattern.find(&result.content))?;
        values.push((name.as_str(), Some(found)));
    }
    let mut arguments = fill_arguments(call.input.as_deref(), &call.arguments, &values);

    let names: Vec<&str> =
        iter::once(&call.tool).chain(&call.aliases).map(String::as_str).collect();
    let Some(tool) = toolbox.find(&names) else {
        return toolbox.call_unlisted(&names, &arguments, place);
    };

    // What is captured is text, but the tool may take it as a number.
    for (name, template) in &call.arguments {
        let kind = &tool.schema["properties"][name]["type"];
        if (kind == "number" || kind == "integer")
            && arguments[name] != *template
            && let Some(Ok(number)) = arguments[name].as_str().map(str::parse)
        {
            arguments[name] = Value::Number(number);
        }
    }
    toolbox.call(tool, arguments, place)
}

/// Calls the manifest's `finish` tool, if it has one and the request offers it.
pub(super) fn play_finish(tools: &StepTools, toolbox: &Toolbox, place: Place) -> Option<Move> {
    let (tool, arguments) = invoke_tool(tools.finish.as_ref()?, &[], toolbox)?;
    toolbox.call(tool, arguments, place)
}

/// Invokes the tool that the manifest names for this kind of step, if it is offered.
fn invoke_step_tool<'a>(
    step: &Step,
    patch: Option<&str>,
    tools: &StepTools,
    toolbox: &'a Toolbox,
) -> Option<Invocation<'a>> {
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
    invoke_tool(tool.as_ref()?, &values, toolbox)
}

/// Runs the step as a command in the manifest's shell tool, or else in any tool that takes one.
fn invoke_shell<'a>(
    step: &Step,
    tools: &StepTools,
    toolbox: &'a Toolbox,
) -> Option<Invocation<'a>> {
    let command = step.shell_command()?;

    let shell_step = Step::Shell(command.clone());
    invoke_step_tool(&shell_step, None, tools, toolbox).or_else(|| {
        toolbox.tools().iter().find_map(|tool| {
            let parameter = find_command_parameter(tool)?;
            Some((tool, json!({parameter: command})))
        })
    })
}

/// Returns the name of the parameter in which `tool` takes a shell command, if it has one.
fn find_command_parameter(tool: &OfferedTool) -> Option<&'static str> {
    COMMAND_PARAMETERS.into_iter().find(|&name| {
        let schema = &tool.schema["properties"][name];
        // An editor tool can have a `command` too, but it is limited to a few verbs.
        schema["type"] == "string" && schema["enum"].is_null()
    })
}

/// Invokes `tool` with `values` in its placeholders, if it is offered.
fn invoke_tool<'a>(
    tool: &StepTool,
    values: &PlaceholderValues,
    toolbox: &'a Toolbox,
) -> Option<Invocation<'a>> {
    let offered = toolbox.find(&tool.names().collect::<Vec<_>>())?;
    Some((offered, fill_arguments(tool.input.as_deref(), &tool.arguments, values)))
}

fn fill_arguments(
    free_text: Option<&str>,
    arguments: &Map<String, Value>,
    values: &PlaceholderValues,
) -> Value {
    let values = [values, &[(Placeholder::Workspace.name(), Some(WORKSPACE))]].concat();
    fill_strings(&free_text.map_or_else(|| arguments.clone().into(), Value::from), &values)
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
