//! The output of `codex exec --json`: actions and one total, with no times, model or version.

use canarygrid_wire::Spend;
use serde_json::{Value, json};

use super::Session;
use super::draft::{Draft, harness_spend};
use super::events::{Event, Warnings, by_session};
use super::json::Json;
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
                let id = format!("{turn}.{}", event["item"]["id"].text());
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
    let kind = item["type"].text();
    let (name, arguments) = match kind {
        "agent_message" if completed => return draft.say(id, item["text"].text()),
        "reasoning" if completed => return draft.think(id, item["text"].text()),
        "agent_message" | "reasoning" | "error" => return,
        "command_execution" => (kind, json!({"command": Value::from(&item["command"])})),
        "file_change" => (kind, json!({"changes": Value::from(&item["changes"])})),
        "web_search" => (kind, json!({"query": Value::from(&item["query"])})),
        "todo_list" => (kind, json!({"items": Value::from(&item["items"])})),
        "mcp_tool_call" | "collab_tool_call" => {
            (item["tool"].text(), Value::from(&item["arguments"]))
        }
        _ => return warnings.unknown(event, kind),
    };
    draft.call(id, id, name, arguments);
    if completed {
        let failed = matches!(item["status"].text(), "failed" | "declined")
            || (!item["exit_code"].is_null() && item["exit_code"].count() != Some(0));
        let output = item["aggregated_output"].prose() + &item["result"]["content"].prose();
        draft.answer(id, output, Some(failed));
    }
}

/// Codex's usage object, in which the input includes the cache's share.
pub(super) fn spend(counts: &Json) -> Spend {
    let tokens = |name: &str| counts[name].count();
    harness_spend(tokens("input_tokens").zip(tokens("output_tokens")).map(|(input, output)| {
        split_input(
            input,
            tokens("cached_input_tokens"),
            tokens("cache_write_input_tokens"),
            output,
        )
    }))
}
