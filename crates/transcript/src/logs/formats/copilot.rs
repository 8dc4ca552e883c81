//! This module reads the events of GitHub's Copilot CLI. It keeps them in
//! `~/.copilot/session-state/ID/events.jsonl`, and prints most of them with `--output-format json`.
//!
//! Only the file has the input tokens, as one total for each model when a process ends.

use canarygrid_wire::{Spend, Usage};
use serde_json::Value;

use crate::atif::{ModelSpend, Speaker};
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::LogEvent;
use crate::logs::json::{LenientJson, to_logged_spend};
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "copilot",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout {
        hidden_name_prefixes: &[".copilot"],
        is_generated_name: |name| matches!(name, "session-state" | "events"),
        ..FileLayout::NONE
    },
};

/// A shell command that fails still counts as a success, and its result ends with this and the code.
const EXIT_CODE_LABEL: &str = " with exit code ";

fn recognizes(event: &LogEvent) -> bool {
    event.event_type().contains('.') && event.has("data") && event.json.get("parentId").is_some()
}

fn read(events: &[LogEvent], _warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    // A file starts with `session.start`, and the printed events end with `result`.
    let sessions = events
        .chunk_by(|one, next| one.event_type() != "result" && next.event_type() != "session.start");
    Ok(sessions.map(read_session).collect())
}

/// Copilot has about a hundred other types of event, and none of them holds a reply or a call.
fn read_session(events: &[LogEvent]) -> Session {
    let id = events.iter().find_map(|event| {
        event.json["data"]["sessionId"].as_str().or(event.json["sessionId"].as_str())
    });
    let mut builder = TranscriptBuilder::new("copilot", id);
    let mut totals = Vec::new();
    let mut has_uncounted_replies = false;

    for event in events {
        let data = &event.json["data"];
        builder.set_time(event.time());
        match event.event_type() {
            "session.start" => builder.note_version(data["copilotVersion"].as_str()),
            "session.model_change" => builder.note_model(data["newModel"].as_str()),
            "session.tools_updated" => builder.note_model(data["model"].as_str()),
            "user.message" if !event.has("agentId") => {
                builder.add_message(Speaker::User, data["content"].message_text());
            }
            "assistant.message" => {
                has_uncounted_replies = true;
                read_reply(&mut builder, data);
            }
            "tool.execution_complete" => read_result(&mut builder, data),
            "session.shutdown" => {
                has_uncounted_replies = false;
                builder.note_model(data["currentModel"].as_str());
                totals.extend(read_totals(&data["modelMetrics"]));
            }
            // The process before this one was killed, and took its counts with it.
            "session.resume" if has_uncounted_replies => {
                totals.push(ModelSpend { model: None, spend: Spend::UNKNOWN });
            }
            _ => {}
        }
    }

    if !has_uncounted_replies {
        builder.transcript.extra.reported_usage = totals;
    }
    Session::new(builder.finish())
}

fn read_reply(builder: &mut TranscriptBuilder, data: &Value) {
    let key = data["messageId"].str_or_empty();
    builder.note_model(data["model"].as_str());
    builder.append_reasoning(key, data["reasoningText"].str_or_empty());
    builder.append_reply_text(key, data["content"].str_or_empty());
    for call in data["toolRequests"].items() {
        let [id, name] = ["toolCallId", "name"].map(|field| call[field].str_or_empty());
        builder.add_call(key, id, name, &call["arguments"]);
    }
}

fn read_result(builder: &mut TranscriptBuilder, data: &Value) {
    let text = data["result"]["content"].as_str().or(data["error"]["message"].as_str());
    let text = text.unwrap_or_default();
    let code = text.rsplit_once(EXIT_CODE_LABEL).and_then(|(_, rest)| rest.strip_suffix('>'));
    let failed = data["success"] == false || code.is_some_and(|code| code != "0");
    builder.add_result(data["toolCallId"].str_or_empty(), text.to_owned(), Some(failed));
}

/// The count of input includes the cache's reads and writes.
fn read_totals(metrics: &Value) -> impl Iterator<Item = ModelSpend> {
    metrics.as_object().into_iter().flatten().map(|(model, metrics)| {
        let count = |name: &str| metrics["usage"][name].as_count().unwrap_or(0);
        let (cache_read, cache_write) = (count("cacheReadTokens"), count("cacheWriteTokens"));
        let uncached_input =
            count("inputTokens").saturating_sub(cache_read).saturating_sub(cache_write);
        let usage =
            Usage { uncached_input, cache_read, cache_write, output: count("outputTokens") };
        ModelSpend { model: Some(model.clone()), spend: to_logged_spend(usage) }
    })
}
