//! The `stream-json` output of Cursor's agent.

use canarygrid_wire::Spend;
use serde_json::Value;

use super::Session;
use super::draft::{Draft, disjoint_usage};
use super::events::{Event, Warnings, by_session};
use super::json::Json;
use crate::Speaker;

const USAGE: [&str; 4] = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"];

pub(super) fn read(events: &[Event], warnings: &mut Warnings) -> Vec<Session> {
    let sessions = by_session(events, &["session_id"]);
    sessions.into_iter().map(|(id, events)| read_session(id, &events, warnings)).collect()
}

fn read_session(id: Option<&str>, events: &[&Event], warnings: &mut Warnings) -> Session {
    let mut draft = Draft::new("cursor", id);
    let (mut turns, mut spent) = (0, Spend::default());
    // Thoughts come before the first event that names their reply.
    let mut thought = String::new();
    for event in events {
        draft.set_clock(event.time());
        // A turn's closing message names no model call.
        let reply = event["model_call_id"].as_str();
        let reply = reply.map_or_else(|| format!("closing {turns}"), String::from);
        match event.kind() {
            "system" => draft.describe(None, event["model"].as_str()),
            "user" => draft.hear(Speaker::User, event["message"]["content"].prose()),
            "thinking" => thought.push_str(event["text"].text()),
            "assistant" => {
                draft.think(&reply, &std::mem::take(&mut thought));
                draft.say(&reply, &event["message"]["content"].prose());
            }
            "tool_call" => {
                draft.think(&reply, &std::mem::take(&mut thought));
                draft.trajectory.extra.steps_are_inferred |= event["model_call_id"].is_null();
                tool_call(&mut draft, &reply, event, warnings);
            }
            "result" => {
                draft.add_duration(&event["duration_ms"]);
                turns += 1;
                spent = spent + disjoint_usage(&event["usage"], USAGE);
                draft.report(spent);
            }
            "connection" | "retry" | "interaction_query" => {}
            kind => warnings.unknown(event, kind),
        }
    }
    Session::new(draft.finish())
}

fn tool_call(draft: &mut Draft, reply: &str, event: &Event, warnings: &mut Warnings) {
    let Some((name, arguments, result)) = parts(&event["tool_call"]) else {
        return warnings.add(event.line, "skipped a tool call that names no tool");
    };
    let id = event["call_id"].text();
    if event["subtype"] != "completed" {
        return draft.call(reply, id, name, arguments);
    }
    // Where the start was lost, the call still counts, but its duration is unknown.
    draft.set_clock(None);
    draft.call(reply, id, name, arguments);
    draft.set_clock(event.time());
    let failed = result.is_object().then(|| result["success"].is_null());
    if let Some(call) = draft.answer(id, Value::from(result).to_string(), failed) {
        call.extra.whole_file = result["success"]["message"].text().starts_with("Wrote contents");
    }
}

/// A call's tool, arguments and result. The tool is named by a key such as `readToolCall`.
fn parts<'a>(call: &'a Json) -> Option<(&'a str, &'a Json<'a>, &'a Json<'a>)> {
    let built_in = call.fields().iter().find_map(|(key, body)| {
        Some((key.strip_suffix("ToolCall")?, &body["args"], &body["result"]))
    });
    let function = &call["function"];
    built_in
        .or_else(|| Some((function["name"].as_str()?, &function["arguments"], &function["result"])))
}
