//! This module reads Claude Code's logs: the stream that it prints with `--output-format
//! stream-json`, and the session files that it stores in `~/.claude/projects/`.
//!
//! The two differ in a few field names. Both write a reply as one event for each content block, and
//! each of those events repeats the reply's id and usage.
//!
//! Every field that is read here must also be listed in `recovery.rs`.

mod layout;
mod recovery;

use std::collections::BTreeMap;

use canarygrid_wire::Spend;
use serde_json::Value;

use crate::atif::{Metrics, ModelSpend, Speaker, Trajectory};
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::{LogEvent, SessionEvents, group_by_session};
use crate::logs::json::{LenientJson, UsageKeys};
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "claude-code",
    reader: FormatReader::Json(JsonReader {
        recognizes,
        read,
        recover_line: Some(recovery::parse_used_fields),
    }),
    layout: layout::LAYOUT,
};

const HARNESS: &str = "claude-code";

const REPLY_USAGE_KEYS: UsageKeys = UsageKeys {
    uncached_input: "input_tokens",
    cache_read: "cache_read_input_tokens",
    cache_write: "cache_creation_input_tokens",
    output: "output_tokens",
};
const MODEL_USAGE_KEYS: UsageKeys = UsageKeys {
    uncached_input: "inputTokens",
    cache_read: "cacheReadInputTokens",
    cache_write: "cacheCreationInputTokens",
    output: "outputTokens",
};

/// Events of these types hold no reply, call or usage, or only repeat one.
const IGNORED_EVENT_TYPES: &[&str] = &[
    "agent-name",
    "ai-title",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "attachment",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "rate_limit_event",
    "stream_event",
    "summary",
    "tool_progress",
    "tool_use_summary",
    "tools-used",
];

fn recognizes(event: &LogEvent) -> bool {
    let is_from_session_file = event.has("sessionId") && event.has("type");
    let is_reply = !event.json["message"]["id"].is_null();
    let is_start_of_stream = event.json["subtype"] == "init" && event.has("tools");
    is_from_session_file || is_reply || is_start_of_stream
}

fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    let sessions = group_by_session(events, &["session_id", "sessionId"]);
    Ok(sessions.iter().flat_map(|session| read_session(session, warnings)).collect())
}

/// Returns the main session with its subagents embedded. If the file holds only subagents, each is
/// returned as a session that names its parent.
fn read_session(session: &SessionEvents, warnings: &mut LogWarnings) -> Vec<Session> {
    let mut main = TranscriptBuilder::new(HARNESS, session.id);
    let mut subagent_builders: BTreeMap<&str, TranscriptBuilder> = BTreeMap::new();
    let mut compactions = 0;
    for event in &session.events {
        let builder = match find_subagent_name(&event.json) {
            Some(name) => subagent_builders
                .entry(name)
                .or_insert_with(|| TranscriptBuilder::new(HARNESS, session.id)),
            None => &mut main,
        };
        read_event(builder, event, warnings);
        if event.event_type() == "system" && event.json["subtype"] == "compact_boundary" {
            compactions += 1;
        }
    }

    let subagents = finish_subagents(subagent_builders);
    if main.transcript.steps.is_empty() {
        return subagents
            .into_iter()
            .map(|subagent| Session::with_parent(subagent, session.id))
            .collect();
    }
    main.transcript.subagent_trajectories = subagents;
    main.transcript.extra.compactions = Some(compactions);
    vec![Session::new(main.finish())]
}

/// A stream names a subagent by the call that started it, and a session file by an id of its own.
/// Returns `None` for an event in the main conversation.
fn find_subagent_name(event: &Value) -> Option<&str> {
    if let Some(call_id) = event["parent_tool_use_id"].as_str() {
        return Some(call_id);
    }
    if event["isSidechain"] == true {
        return Some(event["agentId"].as_str().unwrap_or("sidechain"));
    }
    None
}

fn finish_subagents(builders: BTreeMap<&str, TranscriptBuilder>) -> Vec<Trajectory> {
    let mut subagents = Vec::new();
    for (name, mut builder) in builders {
        // A stream may show only a subagent's prompt, which says nothing of what it spent.
        if builder.transcript.has_replies() {
            builder.transcript.trajectory_id = Some(name.to_owned());
            subagents.push(builder.finish());
        }
    }
    subagents
}

fn read_event(builder: &mut TranscriptBuilder, event: &LogEvent, warnings: &mut LogWarnings) {
    let json = &event.json;
    builder.set_time(event.time());
    builder.note_version(json["version"].as_str().or(json["claude_code_version"].as_str()));
    builder.note_model(json["model"].as_str());

    match event.event_type() {
        "assistant" => read_reply(builder, event),
        "user" => read_user_message(builder, &json["message"]["content"]),
        "result" => read_turn_result(builder, json),
        "system" => {}
        ignored if IGNORED_EVENT_TYPES.contains(&ignored) => {}
        unknown => warnings.add_unknown_type(event.line, unknown),
    }
}

fn read_reply(builder: &mut TranscriptBuilder, event: &LogEvent) {
    let message = &event.json["message"];
    let text = message["content"].message_text();
    let model = message["model"].as_str();
    // Claude Code writes its own error messages as replies from this model.
    if model == Some("<synthetic>") {
        builder.add_message(Speaker::System, text);
        return;
    }

    let reply_key = match message["id"].as_str() {
        Some(id) => id.to_owned(),
        None => event.line.to_string(),
    };
    builder.note_model(model);
    builder.append_reply_text(&reply_key, &text);
    for block in message["content"].items() {
        builder.append_reasoning(&reply_key, block["thinking"].str_or_empty());
        if block["type"] == "tool_use" {
            let tool = block["name"].str_or_empty();
            builder.add_call(&reply_key, block["id"].str_or_empty(), tool, &block["input"]);
        }
    }

    let step = builder.reply_step(&reply_key);
    step.model_name = model.map(String::from);
    let spend = REPLY_USAGE_KEYS.read_spend(&message["usage"]);
    let earlier_spend = step.metrics.as_ref().map_or(Spend::UNKNOWN, Metrics::spend);
    let is_stream = !event.has("sessionId");
    if is_stream {
        // A stream prints each block before the reply's output has been counted.
        step.metrics = Some(Metrics::from(spend).without_output());
    } else if spend.usage.output >= earlier_spend.usage.output {
        step.metrics = Some(spend.into());
    }
}

/// Reads a message in the user's name, which may also carry the results of tool calls.
fn read_user_message(builder: &mut TranscriptBuilder, content: &Value) {
    for block in content.items() {
        if block["type"] == "tool_result" {
            let call_id = block["tool_use_id"].str_or_empty();
            let failed = block["is_error"] == true;
            builder.add_result(call_id, block["content"].message_text(), Some(failed));
        }
    }
    builder.add_message(Speaker::User, content.message_text());
}

/// Reads the totals that end a turn in a stream.
///
/// `modelUsage` is preferred, because it is cumulative and covers subagents and side calls. `usage`
/// covers only the main conversation.
fn read_turn_result(builder: &mut TranscriptBuilder, result: &Value) {
    builder.add_turn_duration(result["duration_ms"].as_count());
    match result["modelUsage"].as_object() {
        Some(counts_by_model) if !counts_by_model.is_empty() => {
            builder.transcript.extra.reported_usage = counts_by_model
                .iter()
                .map(|(model, counts)| ModelSpend {
                    model: Some(model.clone()),
                    spend: MODEL_USAGE_KEYS.read_spend(counts),
                })
                .collect();
        }
        _ => builder.set_total_spend(REPLY_USAGE_KEYS.read_spend(&result["usage"])),
    }
}
