//! This module reads what Cursor's agent prints with `--output-format stream-json`.

use canarygrid_wire::Spend;
use serde_json::Value;

use crate::atif::Speaker;
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::{LogEvent, SessionEvents, group_by_session};
use crate::logs::json::{LenientJson, UsageKeys};
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "cursor",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout::NONE,
};

const USAGE_KEYS: UsageKeys = UsageKeys {
    uncached_input: "inputTokens",
    cache_read: "cacheReadTokens",
    cache_write: "cacheWriteTokens",
    output: "outputTokens",
};

/// These are the parts of a `tool_call` event.
struct CursorCall<'a> {
    tool: &'a str,
    arguments: &'a Value,
    result: &'a Value,
}

fn recognizes(event: &LogEvent) -> bool {
    event.has("session_id")
        && (event.json["subtype"] == "init" || event.event_type() == "tool_call")
}

fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    let sessions = group_by_session(events, &["session_id"]);
    Ok(sessions.iter().map(|session| read_session(session, warnings)).collect())
}

fn read_session(session: &SessionEvents, warnings: &mut LogWarnings) -> Session {
    let mut builder = TranscriptBuilder::new("cursor", session.id);
    let mut finished_turns = 0;
    let mut total_spend = Spend::default();
    // Reasoning comes before the first event that names its reply.
    let mut pending_reasoning = String::new();

    for event in &session.events {
        let json = &event.json;
        builder.set_time(event.time());
        let reply_key = match json["model_call_id"].as_str() {
            Some(id) => id.to_owned(),
            // The closing message of a turn names no model call.
            None => format!("closing {finished_turns}"),
        };

        match event.event_type() {
            "system" => builder.note_model(json["model"].as_str()),
            "user" => builder.add_message(Speaker::User, json["message"]["content"].message_text()),
            "thinking" => pending_reasoning.push_str(json["text"].str_or_empty()),
            "assistant" => {
                builder.append_reasoning(&reply_key, &std::mem::take(&mut pending_reasoning));
                builder.append_reply_text(&reply_key, &json["message"]["content"].message_text());
            }
            "tool_call" => {
                builder.append_reasoning(&reply_key, &std::mem::take(&mut pending_reasoning));
                if !event.has("model_call_id") {
                    builder.transcript.extra.steps_are_inferred = true;
                }
                read_tool_call(&mut builder, &reply_key, event, warnings);
            }
            "result" => {
                finished_turns += 1;
                builder.add_turn_duration(json["duration_ms"].as_count());
                total_spend = total_spend + USAGE_KEYS.read_spend(&json["usage"]);
                builder.set_total_spend(total_spend);
            }
            "connection" | "retry" | "interaction_query" => {}
            unknown => warnings.add_unknown_type(event.line, unknown),
        }
    }
    Session::new(builder.finish())
}

/// Reads the event that starts a call, or the one that completes it.
fn read_tool_call(
    builder: &mut TranscriptBuilder,
    reply_key: &str,
    event: &LogEvent,
    warnings: &mut LogWarnings,
) {
    let Some(CursorCall { tool, arguments, result }) = parse_call(&event.json["tool_call"]) else {
        warnings.add(event.line, "skipped a tool call that names no tool");
        return;
    };
    let id = event.json["call_id"].str_or_empty();
    if event.json["subtype"] != "completed" {
        builder.add_call(reply_key, id, tool, arguments);
        return;
    }

    // If the starting event was lost, the call still counts, but its duration is unknown.
    builder.set_time(None);
    builder.add_call(reply_key, id, tool, arguments);
    builder.set_time(event.time());

    let success = &result["success"];
    let failed = result.is_object().then_some(success.is_null());
    if let Some(call) = builder.add_result(id, result.to_string(), failed) {
        call.extra.whole_file = success["message"].str_or_empty().starts_with("Wrote contents");
    }
}

/// A built-in tool is named by a key such as `readToolCall`, and any other under `function`.
fn parse_call(call: &Value) -> Option<CursorCall<'_>> {
    for (key, body) in call.as_object()? {
        if let Some(tool) = key.strip_suffix("ToolCall") {
            return Some(CursorCall { tool, arguments: &body["args"], result: &body["result"] });
        }
    }
    let function = &call["function"];
    Some(CursorCall {
        tool: function["name"].as_str()?,
        arguments: &function["arguments"],
        result: &function["result"],
    })
}
