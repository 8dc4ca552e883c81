//! One tool call per step, using the tools that the request offers.

use canarygrid_harnesses::{StepTools, fill};
use canarygrid_scenarios::{Step, WORKSPACE};
use canarygrid_wire::{Part, Reply, Request, ToolCall};
use serde_json::{Value, json};

use super::Played;

/// A call's id ends in its step's index, which is how the next request shows where we were.
const CALL_ID: &str = "toolu_step_";

/// Starts at `first` when the request holds none of our calls.
pub(super) fn play(steps: &[Step], tools: &StepTools, request: &Request, first: usize) -> Played {
    let last_played = request.parts().rev().find_map(|part| match part {
        Part::ToolCall(call) => call.id.strip_prefix(CALL_ID)?.parse::<usize>().ok(),
        _ => None,
    });
    let mut parts = Vec::new();
    let mut skipped = Vec::new();
    let mut next_step = steps.len();
    for (index, step) in
        steps.iter().enumerate().skip(last_played.map_or(first, |last| last.saturating_add(1)))
    {
        if let Step::Say(text) = step {
            parts = vec![Part::Text(text.clone())];
        } else if let Some((name, arguments)) =
            native(step, tools, request).or_else(|| by_shell(step, tools, request))
        {
            parts.push(Part::ToolCall(ToolCall {
                id: format!("{CALL_ID}{index:04}"),
                name,
                arguments,
            }));
            next_step = index + 1;
            break;
        } else {
            skipped.push(index);
        }
    }
    let reply = if parts.is_empty() { Reply::saying("Done.") } else { Reply::of(parts) };
    Played { reply, skipped, next_step }
}

fn native(step: &Step, tools: &StepTools, request: &Request) -> Option<(String, Value)> {
    let (tool, texts): (_, &[(&str, &String)]) = match step {
        Step::Read(_) => (&tools.read, &[]),
        Step::Search(pattern) => (&tools.search, &[("pattern", pattern)]),
        Step::Edit { old, new, .. } => (&tools.edit, &[("old", old), ("new", new)]),
        Step::Write { content, .. } => (&tools.write, &[("content", content)]),
        Step::Shell(command) => (&tools.shell, &[("command", command)]),
        Step::Delegate(prompt) => (&tools.delegate, &[("prompt", prompt)]),
        Step::Say(_) => return None,
    };
    let tool = tool.as_ref()?;
    let name = tool.offered_in(request)?;
    let path = step.path().map(|path| format!("{WORKSPACE}/{path}"));
    let values: Vec<_> = texts
        .iter()
        .map(|(name, text)| (*name, Some(text.as_str())))
        .chain([("path", path.as_deref())])
        .collect();
    Some((name.to_owned(), fill_strings(&Value::Object(tool.arguments.clone()), &values)))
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
    native(&Step::Shell(command.clone()), tools, request).or_else(|| {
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
