//! This module reads the messages that Cursor's SDK streams, written as one JSON object on each line.
//!
//! They have no times, and do not show which calls belong to one reply. The SDK for Python spells the
//! counts of tokens with underscores, and the one for TypeScript with capitals.

use canarygrid_wire::{Spend, Usage};
use serde_json::Value;

use crate::atif::Speaker;
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::{LogEvent, SessionEvents, group_by_session};
use crate::logs::json::{LenientJson, to_logged_spend};
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "cursor-sdk",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout::NONE,
};

fn recognizes(event: &LogEvent) -> bool {
    event.has("type") && event.has("agent_id") && event.has("run_id")
}

fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    let sessions = group_by_session(events, &["agent_id"]);
    Ok(sessions.iter().map(|session| read_session(session, warnings)).collect())
}

fn read_session(session: &SessionEvents, warnings: &mut LogWarnings) -> Session {
    let mut builder = TranscriptBuilder::new("cursor-sdk", session.id);
    builder.transcript.extra.steps_are_inferred = true;
    let mut total_spend = Spend::default();
    // Whatever the model says after a result or a user's message is taken for a new reply.
    let mut reply_number = 0;

    for event in &session.events {
        let json = &event.json;
        let key = reply_number.to_string();
        match event.event_type() {
            "system" => builder.note_model(json["model"]["id"].as_str()),
            "user" => {
                reply_number += 1;
                builder.add_message(Speaker::User, json["message"]["content"].message_text());
            }
            "thinking" => builder.append_reasoning(&key, json["text"].str_or_empty()),
            "assistant" => {
                builder.append_reply_text(&key, &json["message"]["content"].message_text())
            }
            "tool_call" => {
                let id = json["call_id"].str_or_empty();
                builder.add_call(&key, id, json["name"].str_or_empty(), &json["args"]);
                if json["status"] != "running" {
                    reply_number += 1;
                    let result = &json["result"];
                    builder.add_result(id, result.to_string(), Some(has_failed(json)));
                }
            }
            "usage" => {
                total_spend = total_spend + read_spend(&json["usage"]);
                builder.set_total_spend(total_spend);
            }
            "status" | "request" | "task" => {}
            unknown => warnings.add_unknown_type(event.line, unknown),
        }
    }
    Session::new(builder.finish())
}

fn has_failed(call: &Value) -> bool {
    let exit_code = &call["result"]["value"]["exitCode"];
    call["status"] == "error"
        || call["result"]["status"] == "error"
        || (exit_code.is_number() && *exit_code != 0)
}

/// The SDK's total is the sum of the input and the output, so the input includes the cached tokens.
fn read_spend(counts: &Value) -> Spend {
    let count = |names: [&str; 2]| names.iter().find_map(|name| counts[name].as_count());
    let cache_read = count(["cache_read_tokens", "cacheReadTokens"]).unwrap_or(0);
    let cache_write = count(["cache_write_tokens", "cacheWriteTokens"]).unwrap_or(0);
    let uncached_input = count(["input_tokens", "inputTokens"])
        .and_then(|input| input.checked_sub(cache_read)?.checked_sub(cache_write));
    match (uncached_input, count(["output_tokens", "outputTokens"])) {
        (Some(uncached_input), Some(output)) => {
            to_logged_spend(Usage { uncached_input, cache_read, cache_write, output })
        }
        _ => Spend::UNKNOWN,
    }
}
