//! The rollout files in Codex's sessions folder: one thread each.

use serde_json::Value;

use super::Session;
use super::codex_exec::spend;
use super::draft::Draft;
use super::events::{Event, Warnings};
use super::json::Json;
use crate::Speaker;

/// Records that hold no reply or call, or only repeat usage.
const BOOKKEEPING: &[&str] = &[
    "session_meta",
    "token_usage_record",
    "world_state",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
];

pub(super) fn read(events: &[Event], warnings: &mut Warnings) -> Session {
    let meta = events.iter().find(|event| event.kind() == "session_meta");
    let meta = meta.map_or(&Json::Null, |event| &event["payload"]);
    let mut draft = Draft::new("codex", meta["id"].as_str());
    draft.describe(meta["cli_version"].as_str(), None);
    // A subagent's file may start with a copy of its parent's history.
    let own_from = meta["subagent_history_start_ordinal"].count();
    let own = events.iter().filter(|event| event["ordinal"].count() >= own_from);

    let (mut replies, mut compactions) = (0, 0);
    let (mut model, mut total) = (None, &Json::Null);
    for event in own {
        draft.set_clock(event.time());
        let (payload, reply) = (&event["payload"], replies.to_string());
        match event.kind() {
            "response_item" => item(&mut draft, &reply, event, warnings),
            "turn_context" => {
                model = payload["model"].as_str();
                draft.describe(None, model);
            }
            "compacted" => compactions += 1,
            "event_msg" => {
                // A count is repeated whenever the rate limits change; only a new total is news.
                let counts = &payload["info"];
                let latest = &counts["total_token_usage"];
                if payload["type"] == "token_count" && latest.is_object() && latest != total {
                    let step = draft.reply(&reply);
                    step.metrics = Some(spend(&counts["last_token_usage"]).into());
                    step.model_name = model.map(String::from);
                    (total, replies) = (latest, replies + 1);
                }
            }
            kind if BOOKKEEPING.contains(&kind) => {}
            kind => warnings.unknown(event, kind),
        }
    }

    draft.trajectory.extra.compactions = Some(compactions);
    draft.trajectory.extra.steps_are_inferred = replies == 0;
    let spawned_by = &meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
    let parent = meta["parent_thread_id"].as_str().or(spawned_by.as_str());
    draft.trajectory.trajectory_id = parent.and(draft.trajectory.session_id.clone());
    Session::subagent(draft.finish(), parent.map(String::from))
}

fn item(draft: &mut Draft, reply: &str, event: &Event, warnings: &mut Warnings) {
    let item = &event["payload"];
    let id = item["call_id"].as_str().map_or_else(|| format!("line {}", event.line), String::from);
    match item["type"].text() {
        "message" => match item["role"].text() {
            "assistant" => draft.say(reply, &item["content"].prose()),
            "user" => draft.hear(Speaker::User, item["content"].prose()),
            _ => draft.hear(Speaker::System, item["content"].prose()),
        },
        "reasoning" => draft.think(reply, &item["summary"].prose()),
        "function_call" => draft.call(reply, &id, item["name"].text(), &item["arguments"]),
        "custom_tool_call" => draft.call(reply, &id, item["name"].text(), &item["input"]),
        "local_shell_call" => draft.call(reply, &id, "local_shell", &item["action"]),
        "web_search_call" => draft.call(reply, &id, "web_search", &item["action"]),
        "tool_search_call" => draft.call(reply, &id, "tool_search", &item["arguments"]),
        "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
            let output = item["output"].prose();
            let failed = exit_code(&output).map(|code| code != 0);
            draft.answer(&id, output, failed);
        }
        "ghost_snapshot" | "compaction" => {}
        kind => warnings.unknown(event, kind),
    }
}

/// Older versions wrap a result in JSON, and newer ones put a few lines of text above it.
fn exit_code(output: &str) -> Option<i64> {
    if let Ok(wrapped) = serde_json::from_str::<Value>(output) {
        return wrapped["metadata"]["exit_code"].as_i64();
    }
    output.lines().take_while(|line| *line != "Output:").find_map(|line| {
        let code =
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "));
        code?.parse().ok()
    })
}
