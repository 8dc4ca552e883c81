//! This module replaces each script of code mode with the tool calls that it makes.
//!
//! In code mode the model has one tool, which runs JavaScript, and it reaches all others as
//! `tools.NAME(...)`. Counted as they are sent, all of its calls would look alike.

mod literal;
mod output;
mod script;
#[cfg(test)]
mod tests;

use self::output::split_output;
use self::script::find_calls;
use crate::atif::{Step, ToolCall};
use crate::family::Family;

/// This is the name of the tool that runs scripts.
const SCRIPT_TOOL: &str = "exec";

/// Replaces the scripts of `step`, and their results. A script that calls no tool stays as it is.
pub(crate) fn expand_scripts(step: &mut Step, classify: impl Fn(&ToolCall) -> Family) {
    for script in std::mem::take(&mut step.tool_calls) {
        let mut calls = list_inner_calls(&script);
        if calls.is_empty() {
            step.tool_calls.push(script);
            continue;
        }

        if let Some(output) = step.result_of(&script) {
            let id = Some(&script.tool_call_id);
            step.observation.results.retain(|result| result.source_call_id.as_ref() != id);
            let results = split_output(&output, calls.len());
            for (call, result) in calls.iter_mut().zip(results) {
                let Some(result) = result else { continue };
                call.extra.failed = result.failed;
                step.add_result(&call.tool_call_id, result.text);
            }
        }
        // Only the whole script is timed.
        if let [only_call] = calls.as_mut_slice() {
            only_call.extra.duration_ms = script.extra.duration_ms;
        }
        for mut call in calls {
            call.extra.family = classify(&call);
            step.tool_calls.push(call);
        }
    }
}

/// The first call takes the script's id, and the others add their number to it.
fn list_inner_calls(script: &ToolCall) -> Vec<ToolCall> {
    let source = script.find_text_argument(&["input"]);
    let Some(source) = source.filter(|_| script.function_name == SCRIPT_TOOL) else {
        return Vec::new();
    };

    let mut calls = Vec::new();
    for (number, (name, argument)) in (1..).zip(find_calls(source)) {
        let suffix = if number == 1 { String::new() } else { format!(".{number}") };
        calls.push(ToolCall::new(&format!("{}{suffix}", script.tool_call_id), &name, argument));
    }
    calls
}
