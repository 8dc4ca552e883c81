//! This module reads Claude Code's logs: the stream that it prints with `--output-format
//! stream-json`, and the session files that it stores in `~/.claude/projects/`.
//!
//! The two differ in a few field names. Both write a reply as one event for each content block, and
//! each of those events repeats the reply's id and usage.
//!
//! Every field that is read here must also be listed in `recovery.rs`.

mod layout;
mod recovery;
mod reply_usage;
mod turn_result;

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use self::reply_usage::ReplyUsage;
use self::turn_result::apply_turn_result;
use crate::atif::{ReplyFacts, ReplyId, Speaker, Trajectory};
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::{LogEvent, SessionEvents, group_by_session};
use crate::logs::json::LenientJson;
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

/// This reads the events of one conversation, which is the main one or a subagent's.
struct ConversationReader<'a> {
    builder: TranscriptBuilder,
    usage_by_reply_key: HashMap<String, ReplyUsage>,
    /// This is true for the printed stream, and false for a session file.
    is_stream: bool,
    compactions: u64,
    last_turn_result: Option<&'a Value>,
}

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
    let mut main = ConversationReader::new(session.id);
    let mut subagent_readers: BTreeMap<&str, ConversationReader> = BTreeMap::new();
    for event in &session.events {
        let reader = match find_subagent_name(&event.json) {
            Some(name) => {
                subagent_readers.entry(name).or_insert_with(|| ConversationReader::new(session.id))
            }
            None => &mut main,
        };
        reader.read_event(event, warnings);
    }

    let subagent_compactions: u64 =
        subagent_readers.values().map(|reader| reader.compactions).sum();
    let subagents = finish_subagents(subagent_readers);
    if main.builder.transcript.steps.is_empty() {
        return subagents
            .into_iter()
            .map(|subagent| Session::with_parent(subagent, session.id))
            .collect();
    }
    main.builder.transcript.subagent_trajectories = subagents;
    main.builder.transcript.extra.compactions = Some(main.compactions + subagent_compactions);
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

fn finish_subagents(readers: BTreeMap<&str, ConversationReader>) -> Vec<Trajectory> {
    let mut subagents = Vec::new();
    for (name, mut reader) in readers {
        // A stream may show only a subagent's prompt, which says nothing of what it spent.
        if reader.builder.transcript.has_replies() {
            reader.builder.transcript.trajectory_id = Some(name.to_owned());
            subagents.push(reader.finish());
        }
    }
    subagents
}

impl<'a> ConversationReader<'a> {
    fn new(session_id: Option<&str>) -> Self {
        Self {
            builder: TranscriptBuilder::new(HARNESS, session_id),
            usage_by_reply_key: HashMap::new(),
            is_stream: false,
            compactions: 0,
            last_turn_result: None,
        }
    }

    fn read_event(&mut self, event: &'a LogEvent, warnings: &mut LogWarnings) {
        let json = &event.json;
        let builder = &mut self.builder;
        builder.set_time(event.time());
        builder.note_version(json["version"].as_str().or(json["claude_code_version"].as_str()));
        builder.note_model(json["model"].as_str());
        if let Some(parent) = json["forkedFrom"]["sessionId"].as_str() {
            builder.transcript.extra.facts.0.forked_from = Some(parent.to_owned());
        }

        match event.event_type() {
            "assistant" => self.read_reply(event),
            "user" => read_user_message(builder, &json["message"]["content"]),
            "result" => {
                builder.add_turn_duration(json["duration_ms"].as_count());
                self.last_turn_result = Some(json);
            }
            "system" if json["subtype"] == "compact_boundary" => self.compactions += 1,
            "system" => {}
            ignored if IGNORED_EVENT_TYPES.contains(&ignored) => {}
            unknown => warnings.add_unknown_type(event.line, unknown),
        }
    }

    fn read_reply(&mut self, event: &LogEvent) {
        let builder = &mut self.builder;
        let message = &event.json["message"];
        let text = message["content"].message_text();
        let model = message["model"].as_str();
        // Claude Code writes its own error messages as replies from this model.
        if model == Some("<synthetic>") {
            builder.add_message(Speaker::System, text);
            return;
        }

        let id = message["id"].as_str();
        let reply_key = id.map_or_else(|| event.line.to_string(), String::from);
        builder.note_model(model);
        builder.append_reply_text(&reply_key, &text);
        for block in message["content"].items() {
            read_block(builder, &reply_key, block);
        }

        let step = builder.reply_step(&reply_key);
        step.model_name = model.map(String::from);
        step.facts.0 = ReplyFacts {
            id: id.map(ReplyId::from_provider),
            version: event.json["version"].as_str().map(String::from),
            earlier_compactions: self.compactions,
        };
        self.is_stream = !event.has("sessionId");
        self.usage_by_reply_key.entry(reply_key).or_default().update(message);
    }

    fn finish(mut self) -> Trajectory {
        for (reply_key, usage) in self.usage_by_reply_key {
            let step = self.builder.reply_step(&reply_key);
            step.metrics = Some(usage.into_metrics(step, self.is_stream));
        }
        if let Some(result) = self.last_turn_result {
            apply_turn_result(&mut self.builder.transcript, result);
        }
        self.builder.finish()
    }
}

/// Reads a block of a reply, unless it is text.
fn read_block(builder: &mut TranscriptBuilder, reply_key: &str, block: &Value) {
    match block["type"].str_or_empty() {
        "text" => {}
        "thinking" => builder.append_reasoning(reply_key, block["thinking"].str_or_empty()),
        "tool_use" => {
            let tool = block["name"].str_or_empty();
            builder.add_call(reply_key, block["id"].str_or_empty(), tool, &block["input"]);
        }
        _ => {
            builder.add_built_in_tool_item(reply_key, block);
        }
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
