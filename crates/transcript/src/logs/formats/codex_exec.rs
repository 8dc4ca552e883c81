//! This module reads what `codex exec --json` prints.
//!
//! The output lists the agent's actions and one total of tokens. It has no times, no model and no
//! version, and it does not show which actions belong to one reply.

use canarygrid_wire::{Bill, Spend, UsageSource};
use serde_json::{Value, json};

use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::{LogEvent, SessionEvents, group_by_session};
use crate::logs::json::LenientJson;
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "codex-exec",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout::NONE,
};

fn recognizes(event: &LogEvent) -> bool {
    matches!(event.event_type(), "thread.started" | "item.completed")
}

fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    let sessions = group_by_session(events, &["thread_id"]);
    Ok(sessions.iter().map(|session| read_session(session, warnings)).collect())
}

fn read_session(session: &SessionEvents, warnings: &mut LogWarnings) -> Session {
    let mut builder = TranscriptBuilder::new("codex", session.id);
    builder.transcript.extra.steps_are_inferred = true;

    let mut turn = 0;
    for event in &session.events {
        match event.event_type() {
            "turn.started" => turn += 1,
            "item.started" | "item.updated" | "item.completed" => {
                // Item ids start again when a thread is resumed, so the turn makes them unique.
                let id = format!("{turn}.{}", event.json["item"]["id"].str_or_empty());
                read_item(&mut builder, &id, event, warnings);
            }
            "turn.completed" => builder.set_total_spend(read_spend(&event.json["usage"])),
            // An `error` may be only a retry.
            "thread.started" | "turn.failed" | "error" => {}
            unknown => warnings.add_unknown_type(event.line, unknown),
        }
    }
    Session::new(builder.finish())
}

/// Reads an event about one item, which is a message, some reasoning or a tool call. Each item
/// becomes a reply of its own, so `id` is also the key of the reply.
fn read_item(
    builder: &mut TranscriptBuilder,
    id: &str,
    event: &LogEvent,
    warnings: &mut LogWarnings,
) {
    let item = &event.json["item"];
    let item_type = item["type"].str_or_empty();
    let is_completed = event.event_type() == "item.completed";
    match item_type {
        "agent_message" if is_completed => {
            builder.append_reply_text(id, item["text"].str_or_empty())
        }
        "reasoning" if is_completed => builder.append_reasoning(id, item["text"].str_or_empty()),
        "agent_message" | "reasoning" | "error" => {}
        _ => {
            let Some((tool, arguments)) = parse_call(item) else {
                warnings.add_unknown_type(event.line, item_type);
                return;
            };
            builder.add_call(id, id, tool, &arguments);
            if is_completed {
                let mut output = item["aggregated_output"].message_text();
                output.push_str(&item["result"]["content"].message_text());
                builder.add_result(id, output, Some(has_failed(item)));
            }
        }
    }
}

/// Returns the tool's name and arguments, or `None` if the item is not a known kind of call.
fn parse_call(item: &Value) -> Option<(&str, Value)> {
    let item_type = item["type"].str_or_empty();
    match item_type {
        "command_execution" => Some((item_type, json!({"command": item["command"]}))),
        "file_change" => Some((item_type, json!({"changes": item["changes"]}))),
        "web_search" => Some((item_type, json!({"query": item["query"]}))),
        "todo_list" => Some((item_type, json!({"items": item["items"]}))),
        "mcp_tool_call" | "collab_tool_call" => {
            Some((item["tool"].str_or_empty(), item["arguments"].clone()))
        }
        _ => None,
    }
}

fn has_failed(item: &Value) -> bool {
    let exit_code = &item["exit_code"];
    let exited_with_error = !exit_code.is_null() && exit_code.as_count() != Some(0);
    exited_with_error || matches!(item["status"].str_or_empty(), "failed" | "declined")
}

fn read_spend(counts: &Value) -> Spend {
    match Bill::from_openai_usage(counts) {
        Some(bill) => Spend { usage: bill.usage(), source: UsageSource::Harness },
        None => Spend::UNKNOWN,
    }
}
