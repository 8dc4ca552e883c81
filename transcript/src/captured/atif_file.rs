//! ATIF 1.0 to 1.8. Our own files are taken as they are; others' are rebuilt and classified.

use canarygrid_wire::Spend;
use serde::Deserialize;
use serde_json::Value;

use super::draft::{Draft, harness_spend};
use super::events::{Event, Warnings, count, items, prose, string, time};
use super::{CaptureError, Session};
use crate::usage::split_input;
use crate::{Speaker, Trajectory};

pub(super) fn read(
    events: &[Event],
    warnings: &mut Warnings,
) -> Result<Vec<Session>, CaptureError> {
    let session = |event: &Event| {
        let version = event["schema_version"].as_str().unwrap_or("ATIF-v1.0");
        if !version.starts_with("ATIF-v1.") {
            return Err(CaptureError::NewerAtif(format!("{version:.40}")));
        }
        let is_ours = event["extra"]["duration_source"].is_string();
        let trajectory = if is_ours {
            Trajectory::deserialize(&**event).map_err(|error| error.to_string())
        } else {
            rebuild(event, &mut |problem| warnings.add(event.line, problem))
        };
        trajectory
            .map(Session::new)
            .map_err(|problem| CaptureError::InvalidAtif { line: event.line, problem })
    };
    events.iter().map(session).collect()
}

fn rebuild(root: &Value, warn: &mut dyn FnMut(&str)) -> Result<Trajectory, String> {
    let agent = &root["agent"];
    let name = agent["name"].as_str().ok_or("`agent.name` is missing")?;
    let steps = root["steps"].as_array().ok_or("`steps` is not a list")?;
    let mut draft = Draft::new(name, root["session_id"].as_str());
    draft.describe(agent["version"].as_str(), agent["model_name"].as_str());
    // Copied context was paid for, and its calls made, in an earlier trajectory.
    for (number, step) in (1..).zip(steps).filter(|(_, step)| step["is_copied_context"] != true) {
        draft.set_clock(step["timestamp"].as_str().and_then(time));
        match string(&step["source"]) {
            "agent" => reply(&mut draft, number, step),
            "user" => draft.hear(Speaker::User, prose(&step["message"])),
            "system" => draft.hear(Speaker::System, prose(&step["message"])),
            other => warn(&format!("skipped a step from the unknown source `{other:.60}`")),
        }
    }
    if refers_to_other_files(root) {
        warn("the subagents or continuation that it keeps in other files are not counted in it");
    }
    for (number, embedded) in (1..).zip(items(&root["subagent_trajectories"])) {
        let mut subagent = rebuild(embedded, warn)?;
        subagent.trajectory_id = Some(format!("subagent-{number}"));
        if subagent.has_replies() {
            draft.trajectory.subagent_trajectories.push(subagent);
        }
    }

    // Totals that exceed the steps' include calls that no step shows.
    let total = spend(&root["final_metrics"], "total_");
    let size = |spend: Spend| spend.known().map(|usage| usage.input().saturating_add(usage.output));
    if size(total) > size(draft.trajectory.spend()) {
        draft.report(total);
    }
    Ok(draft.finish())
}

fn reply(draft: &mut Draft, number: usize, step: &Value) {
    let key = number.to_string();
    draft.say(&key, &prose(&step["message"]));
    draft.think(&key, string(&step["reasoning_content"]));
    // Some producers use one id in every step, and ATIF has no times for calls.
    let unique = |id: &Value| format!("{number}.{}", string(id));
    draft.set_clock(None);
    for call in items(&step["tool_calls"]) {
        let name = string(&call["function_name"]);
        draft.call(&key, &unique(&call["tool_call_id"]), name, &call["arguments"]);
    }
    for result in items(&step["observation"]["results"]) {
        let flags = [&result["extra"]["is_error"], &result["extra"]["tool_result_is_error"]];
        let failed = flags.into_iter().find_map(Value::as_bool);
        draft.answer(&unique(&result["source_call_id"]), prose(&result["content"]), failed);
    }
    let reply = draft.reply(&key);
    reply.model_name = step["model_name"].as_str().map(String::from);
    reply.metrics = step["metrics"].is_object().then(|| spend(&step["metrics"], "").into());
}

/// Reads a step's metrics or, with the prefix `total_`, the final ones.
fn spend(metrics: &Value, prefix: &str) -> Spend {
    let tokens = |within: &Value, name: &str| count(&within[format!("{prefix}{name}")]);
    let written = ["cache_creation_input_tokens", "cache_write_input_tokens"]
        .into_iter()
        .find_map(|name| tokens(&metrics["extra"], name));
    let both = tokens(metrics, "prompt_tokens").zip(tokens(metrics, "completion_tokens"));
    harness_spend(both.map(|(input, output)| {
        split_input(input, tokens(metrics, "cached_tokens"), written, output)
    }))
}

fn refers_to_other_files(root: &Value) -> bool {
    let results =
        items(&root["steps"]).iter().flat_map(|step| items(&step["observation"]["results"]));
    let mut references = results.flat_map(|result| items(&result["subagent_trajectory_ref"]));
    root["continued_trajectory_ref"].is_string()
        || references.any(|reference| reference["trajectory_path"].is_string())
}
