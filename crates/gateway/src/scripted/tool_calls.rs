//! One tool call per step, using the tools that the request offers.

use canarygrid_harnesses::{StepTool, StepTools, fill};
use canarygrid_scenarios::{Step, WORKSPACE};
use canarygrid_wire::{Part, Reply, Request, ToolCall};
use serde_json::{Value, json};

use super::files::Files;
use super::{Played, Script};

/// A call's id ends in its step's index, which is how the next request shows where we were.
const CALL_ID: &str = "toolu_step_";

/// Starts at `first` when the request holds none of our calls.
pub(super) fn play(steps: &[Step], script: &Script, request: &Request, first: usize) -> Played {
    let last_played = request.parts().rev().find_map(|part| match part {
        Part::ToolCall(call) => call.id.strip_prefix(CALL_ID)?.parse::<usize>().ok(),
        _ => None,
    });
    let start = last_played.map_or(first, |last| last.saturating_add(1));
    let call = |index: usize, (name, arguments)| {
        Part::ToolCall(ToolCall { id: format!("{CALL_ID}{index:04}"), name, arguments })
    };
    let (tools, mut files) = (&script.tools, Files::of(&script.scenario));
    let mut said = None;
    let mut skipped = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let patch = files.apply(step).map(|change| change.as_patch());
        if index < start {
            continue;
        }
        if let Step::Say(text) = step {
            said = Some(Part::Text(text.clone()));
        } else if let Some(played) = native(step, patch.as_deref(), tools, request)
            .or_else(|| by_shell(step, tools, request))
        {
            return Played {
                reply: Reply::of(said.into_iter().chain([call(index, played)]).collect()),
                skipped,
                next_step: index + 1,
            };
        } else {
            skipped.push(index);
        }
    }
    let finish = tools
        .finish
        .as_ref()
        .filter(|_| start <= steps.len())
        .and_then(|tool| use_tool(tool, &[], request));
    let farewell = said.unwrap_or_else(|| Part::Text("Done.".to_owned()));
    let parts = [farewell].into_iter().chain(finish.map(|played| call(steps.len(), played)));
    Played { reply: Reply::of(parts.collect()), skipped, next_step: steps.len() }
}

fn native(
    step: &Step,
    patch: Option<&str>,
    tools: &StepTools,
    request: &Request,
) -> Option<(String, Value)> {
    let (tool, texts): (_, &[(&str, &String)]) = match step {
        Step::Read(_) => (&tools.read, &[]),
        Step::Search(pattern) => (&tools.search, &[("pattern", pattern)]),
        Step::Edit { old, new, .. } => (&tools.edit, &[("old", old), ("new", new)]),
        Step::Write { content, .. } => (&tools.write, &[("content", content)]),
        Step::Shell(command) => (&tools.shell, &[("command", command)]),
        Step::Delegate(prompt) => (&tools.delegate, &[("prompt", prompt)]),
        Step::Say(_) => return None,
    };
    let path = step.path().map(|path| format!("{WORKSPACE}/{path}"));
    let texts = texts.iter().map(|(name, text)| (*name, Some(text.as_str())));
    use_tool(
        tool.as_ref()?,
        &Vec::from_iter(texts.chain([("path", path.as_deref()), ("patch", patch)])),
        request,
    )
}

fn use_tool(
    tool: &StepTool,
    values: &[(&str, Option<&str>)],
    request: &Request,
) -> Option<(String, Value)> {
    let template =
        tool.input.clone().map_or_else(|| Value::Object(tool.arguments.clone()), Value::String);
    Some((tool.offered_in(request)?.to_owned(), fill_strings(&template, values)))
}

fn fill_strings(template: &Value, values: &[(&str, Option<&str>)]) -> Value {
    match template {
        Value::String(text) => fill(text, values).into(),
        Value::Array(items) => items.iter().map(|item| fill_strings(item, values)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), fill_strings(field, values))).collect()
        }
        other => other.clone(),
    }
}

/// Uses the manifest's shell tool, or else any offered tool that takes a command.
fn by_shell(step: &Step, tools: &StepTools, request: &Request) -> Option<(String, Value)> {
    let command = step.shell_command()?;
    native(&Step::Shell(command.clone()), None, tools, request).or_else(|| {
        request.tools.iter().find_map(|tool| {
            let takes = |name: &&str| {
                let parameter = &tool.schema["properties"][*name];
                // An editor tool's `command` is one of a few verbs.
                parameter["type"] == "string" && parameter["enum"].is_null()
            };
            let parameter = ["command", "cmd"].into_iter().find(takes)?;
            Some((tool.name.clone(), json!({parameter: command})))
        })
    })
}
