//! ATIF 1.0 to 1.8. Our own files are taken as they are; others' are rebuilt and classified.

use canarygrid_wire::Spend;
use serde::Deserialize;
use serde_json::Value;

use super::draft::{Draft, harness_spend};
use super::events::{Event, Warnings, time};
use super::json::Json;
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
        let is_ours = event["extra"]["duration_source"].as_str().is_some();
        let trajectory = if is_ours {
            Trajectory::deserialize(Value::from(&**event)).map_err(|error| error.to_string())
        } else {
            rebuild(event, &mut |problem| warnings.add(event.line, problem))
        };
        trajectory
            .map(Session::new)
            .map_err(|problem| CaptureError::InvalidAtif { line: event.line, problem })
    };
    events.iter().map(session).collect()
}

fn rebuild(root: &Json, warn: &mut dyn FnMut(&str)) -> Result<Trajectory, String> {
    let agent = &root["agent"];
    let name = agent["name"].as_str().ok_or("`agent.name` is missing")?;
    let Json::List(steps) = &root["steps"] else { return Err("`steps` is not a list".into()) };
    let mut draft = Draft::new(name, root["session_id"].as_str());
    draft.describe(agent["version"].as_str(), agent["model_name"].as_str());
    // Copied context was paid for, and its calls made, in an earlier trajectory.
    for (number, step) in (1..).zip(steps).filter(|(_, step)| step["is_copied_context"] != true) {
        draft.set_clock(step["timestamp"].as_str().and_then(time));
        match step["source"].text() {
            "agent" => reply(&mut draft, number, step),
            "user" => draft.hear(Speaker::User, step["message"].prose()),
            "system" => draft.hear(Speaker::System, step["message"].prose()),
            other => warn(&format!("skipped a step from the unknown source `{other:.60}`")),
        }
    }
    if refers_to_other_files(root) {
        warn("the subagents or continuation that it keeps in other files are not counted in it");
    }
    for (number, embedded) in (1..).zip(root["subagent_trajectories"].items()) {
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

fn reply(draft: &mut Draft, number: usize, step: &Json) {
    let key = number.to_string();
    draft.say(&key, &step["message"].prose());
    draft.think(&key, step["reasoning_content"].text());
    // Some producers use one id in every step, and ATIF has no times for calls.
    let unique = |id: &Json| format!("{number}.{}", id.text());
    draft.set_clock(None);
    for call in step["tool_calls"].items() {
        let name = call["function_name"].text();
        draft.call(&key, &unique(&call["tool_call_id"]), name, &call["arguments"]);
    }
    for result in step["observation"]["results"].items() {
        let flags = [&result["extra"]["is_error"], &result["extra"]["tool_result_is_error"]];
        let failed = flags.into_iter().find_map(Json::as_bool);
        draft.answer(&unique(&result["source_call_id"]), result["content"].prose(), failed);
    }
    let reply = draft.reply(&key);
    reply.model_name = step["model_name"].as_str().map(String::from);
    reply.metrics = step["metrics"].is_object().then(|| spend(&step["metrics"], "").into());
}

/// Reads a step's metrics or, with the prefix `total_`, the final ones.
fn spend(metrics: &Json, prefix: &str) -> Spend {
    let tokens = |within: &Json, name: &str| within[&*format!("{prefix}{name}")].count();
    let written = ["cache_creation_input_tokens", "cache_write_input_tokens"]
        .into_iter()
        .find_map(|name| tokens(&metrics["extra"], name));
    let both = tokens(metrics, "prompt_tokens").zip(tokens(metrics, "completion_tokens"));
    harness_spend(both.map(|(input, output)| {
        split_input(input, tokens(metrics, "cached_tokens"), written, output)
    }))
}

fn refers_to_other_files(root: &Json) -> bool {
    let results =
        root["steps"].items().iter().flat_map(|step| step["observation"]["results"].items());
    let mut references = results.flat_map(|result| result["subagent_trajectory_ref"].items());
    root["continued_trajectory_ref"].as_str().is_some()
        || references.any(|reference| reference["trajectory_path"].as_str().is_some())
}
