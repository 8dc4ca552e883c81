//! The output of `codex exec --json`: actions and one total, with no times, model or version.

use canarygrid_wire::Spend;
use serde_json::{Value, json};

use super::Session;
use super::draft::{Draft, harness_spend};
use super::events::{Event, Warnings, by_session, count, prose, string};
use crate::usage::split_input;

pub(super) fn read(events: &[Event], warnings: &mut Warnings) -> Vec<Session> {
    let sessions = by_session(events, &["thread_id"]);
    sessions.into_iter().map(|(id, events)| read_session(id, &events, warnings)).collect()
}

fn read_session(id: Option<&str>, events: &[&Event], warnings: &mut Warnings) -> Session {
    let mut draft = Draft::new("codex", id);
    draft.trajectory.extra.steps_are_inferred = true;
    // Item ids start again when a thread is resumed.
    let mut turn = 0;
    for event in events {
        match event.kind() {
            "turn.started" => turn += 1,
            "item.started" | "item.updated" | "item.completed" => {
                let id = format!("{turn}.{}", string(&event["item"]["id"]));
                item(&mut draft, &id, event, warnings);
            }
            "turn.completed" => draft.report(spend(&event["usage"])),
            // An `error` may be a mere retry.
            "thread.started" | "turn.failed" | "error" => {}
            kind => warnings.unknown(event, kind),
        }
    }
    Session::new(draft.finish())
}

fn item(draft: &mut Draft, id: &str, event: &Event, warnings: &mut Warnings) {
    let (item, completed) = (&event["item"], event.kind() == "item.completed");
    let kind = string(&item["type"]);
    let (name, arguments) = match kind {
        "agent_message" if completed => return draft.say(id, string(&item["text"])),
        "reasoning" if completed => return draft.think(id, string(&item["text"])),
        "agent_message" | "reasoning" | "error" => return,
        "command_execution" => (kind, json!({"command": item["command"]})),
        "file_change" => (kind, json!({"changes": item["changes"]})),
        "web_search" => (kind, json!({"query": item["query"]})),
        "todo_list" => (kind, json!({"items": item["items"]})),
        "mcp_tool_call" | "collab_tool_call" => (string(&item["tool"]), item["arguments"].clone()),
        _ => return warnings.unknown(event, kind),
    };
    draft.call(id, id, name, &arguments);
    if completed {
        let failed = matches!(string(&item["status"]), "failed" | "declined")
            || item["exit_code"].as_i64().is_some_and(|code| code != 0);
        let output = prose(item.get("aggregated_output").unwrap_or(&item["result"]["content"]));
        draft.answer(id, output, Some(failed));
    }
}

/// Codex's usage object, in which the input includes the cache's share.
pub(super) fn spend(counts: &Value) -> Spend {
    let tokens = |name: &str| count(&counts[name]);
    harness_spend(tokens("input_tokens").zip(tokens("output_tokens")).map(|(input, output)| {
        split_input(
            input,
            tokens("cached_input_tokens"),
            tokens("cache_write_input_tokens"),
            output,
        )
    }))
}
