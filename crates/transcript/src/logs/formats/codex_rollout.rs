//! This module reads the rollout files that Codex stores in `~/.codex/sessions/`.
//!
//! Each file holds one thread. A subagent has a file of its own, which names its parent but may be
//! in any folder, so it is found only when the user gives the whole folder.

use canarygrid_wire::{Bill, Spend, UsageSource};
use serde_json::Value;

use crate::atif::{Metrics, ReplyFacts, ReplyId, Speaker};
use crate::classify::classify_by_common_name;
use crate::code_mode::expand_scripts;
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, JsonReader};
use crate::logs::error::ParseLogError;
use crate::logs::events::LogEvent;
use crate::logs::json::LenientJson;
use crate::logs::session::Session;
use crate::logs::warnings::LogWarnings;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "codex-rollout",
    reader: FormatReader::Json(JsonReader { recognizes, read, recover_line: None }),
    layout: FileLayout {
        hidden_name_prefixes: &[".codex"],
        is_generated_name: |name| matches!(name, "sessions" | "archived_sessions"),
        ..FileLayout::NONE
    },
};

/// Events of these types hold no reply or call, or only repeat a count of tokens.
const IGNORED_EVENT_TYPES: &[&str] = &[
    "session_meta",
    "token_usage_record",
    "world_state",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
];

/// This holds what must be remembered from one event of a thread to the next.
struct ThreadReader<'a> {
    builder: TranscriptBuilder,
    /// A new count of tokens marks the end of a reply.
    finished_replies: usize,
    compactions: u64,
    current_model: Option<&'a str>,
    current_service_tier: Option<&'a str>,
    /// This counts the current reply's web searches that have a fee.
    web_searches: u64,
    last_total_usage: Option<&'a Value>,
}

fn recognizes(event: &LogEvent) -> bool {
    matches!(event.event_type(), "session_meta" | "response_item")
}

fn read(events: &[LogEvent], warnings: &mut LogWarnings) -> Result<Vec<Session>, ParseLogError> {
    let metadata = match events.iter().find(|event| event.event_type() == "session_meta") {
        Some(event) => &event.json["payload"],
        None => &Value::Null,
    };

    let mut reader = ThreadReader::new(metadata);
    reader.builder.transcript.extra.facts.0.forked_from = find_origin(events, metadata);
    for event in events {
        if !is_inherited(event, metadata) {
            reader.read_event(event, warnings);
        }
    }

    let spawned_by = &metadata["source"]["subagent"]["thread_spawn"]["parent_thread_id"];
    let parent_id = metadata["parent_thread_id"].as_str().or(spawned_by.as_str());
    Ok(vec![reader.finish(parent_id)])
}

/// Returns the id of the thread whose history this one began with. Early releases do not name it,
/// but they copy its metadata with the rest.
fn find_origin(events: &[LogEvent], metadata: &Value) -> Option<String> {
    let all_metadata = events.iter().filter(|event| event.event_type() == "session_meta");
    let mut ids = all_metadata.map(|event| &event.json["payload"]["id"]);
    let copied_id = ids.find(|id| **id != metadata["id"]).and_then(Value::as_str);
    metadata["forked_from_id"].as_str().or(copied_id).map(String::from)
}

/// Returns true for an event in the copy of the parent's history that may open a subagent's file.
fn is_inherited(event: &LogEvent, metadata: &Value) -> bool {
    let Some(first_own) = metadata["subagent_history_start_ordinal"].as_count() else {
        return false;
    };
    event.json["ordinal"].as_count().is_none_or(|ordinal| ordinal < first_own)
}

impl<'a> ThreadReader<'a> {
    fn new(metadata: &Value) -> Self {
        let mut builder = TranscriptBuilder::new("codex", metadata["id"].as_str());
        builder.note_version(metadata["cli_version"].as_str());
        Self {
            builder,
            finished_replies: 0,
            compactions: 0,
            current_model: None,
            current_service_tier: None,
            web_searches: 0,
            last_total_usage: None,
        }
    }

    fn read_event(&mut self, event: &'a LogEvent, warnings: &mut LogWarnings) {
        self.builder.set_time(event.time());
        let payload = &event.json["payload"];
        match event.event_type() {
            "response_item" => self.read_item(payload, event.line, warnings),
            "turn_context" => {
                self.current_model = payload["model"].as_str();
                self.current_service_tier = payload["service_tier"].as_str();
                self.builder.note_model(self.current_model);
            }
            "compacted" => self.compactions += 1,
            "event_msg" if payload["type"] == "token_count" => self.read_counts(&payload["info"]),
            "event_msg" => {}
            ignored if IGNORED_EVENT_TYPES.contains(&ignored) => {}
            unknown => warnings.add_unknown_type(event.line, unknown),
        }
    }

    /// Gives the current reply its tokens, and ends it.
    fn read_counts(&mut self, counts: &'a Value) {
        // Codex repeats a count whenever the rate limits change, so only a new total ends a reply.
        let total_usage = &counts["total_token_usage"];
        if !total_usage.is_object() || self.last_total_usage == Some(total_usage) {
            return;
        }
        self.last_total_usage = Some(total_usage);

        // When the context is full or compacted, Codex also reports its size, with no call behind it.
        let usage = &counts["last_token_usage"];
        let reply_key = self.finished_replies.to_string();
        if usage["input_tokens"] == 0 && !self.builder.has_reply(&reply_key) {
            return;
        }

        let metrics = self.build_metrics(usage);
        let step = self.builder.reply_step(&reply_key);
        step.metrics = Some(metrics);
        step.model_name = self.current_model.map(String::from);
        self.end_reply(&total_usage["input_tokens"].to_string());
    }

    fn build_metrics(&mut self, usage: &Value) -> Metrics {
        let web_searches = std::mem::take(&mut self.web_searches);
        let Some(mut bill) = Bill::from_openai_usage(usage) else { return Spend::UNKNOWN.into() };
        for item in &mut bill.items {
            item.web_searches = web_searches;
            item.service_tier = self.current_service_tier.map(String::from);
        }
        Metrics::from_bill(bill, UsageSource::Harness)
    }

    /// A reply has no id in this format, but the input up to it is the same in every fork.
    fn end_reply(&mut self, input_so_far: &str) {
        self.builder.reply_step(&self.finished_replies.to_string()).facts.0 = ReplyFacts {
            id: Some(ReplyId::Position(input_so_far.to_owned())),
            version: None,
            earlier_compactions: self.compactions,
        };
        self.finished_replies += 1;
    }

    /// Reads a message, some reasoning, a tool call or a tool's result.
    fn read_item(&mut self, item: &Value, line: usize, warnings: &mut LogWarnings) {
        let builder = &mut self.builder;
        let reply_key = &self.finished_replies.to_string();
        let tool = item["name"].str_or_empty();
        let id = &match item["call_id"].as_str() {
            Some(id) => id.to_owned(),
            None => format!("line {line}"),
        };

        match item["type"].str_or_empty() {
            "message" => {
                let text = item["content"].message_text();
                match item["role"].str_or_empty() {
                    "assistant" => builder.append_reply_text(reply_key, &text),
                    "user" => builder.add_message(Speaker::User, text),
                    _ => builder.add_message(Speaker::System, text),
                }
            }
            "reasoning" => builder.append_reasoning(reply_key, &item["summary"].message_text()),
            "function_call" => builder.add_call(reply_key, id, tool, &item["arguments"]),
            "custom_tool_call" => builder.add_call(reply_key, id, tool, &item["input"]),
            "local_shell_call" => builder.add_call(reply_key, id, "local_shell", &item["action"]),
            "web_search_call" => {
                builder.add_call(reply_key, id, "web_search", &item["action"]);
                self.web_searches += u64::from(Bill::is_billed_web_search(item));
            }
            "tool_search_call" => {
                builder.add_call(reply_key, id, "tool_search", &item["arguments"])
            }
            "function_call_output" | "custom_tool_call_output" | "tool_search_output" => {
                let output = item["output"].message_text();
                let failed = find_exit_code(&output).map(|code| code != 0);
                builder.add_result(id, output, failed);
            }
            "ghost_snapshot" | "compaction" => {}
            other => {
                if !builder.add_built_in_tool_item(reply_key, item) {
                    warnings.add_unknown_type(line, other);
                }
            }
        }
    }

    fn finish(mut self, parent_id: Option<&str>) -> Session {
        let has_no_counts = self.finished_replies == 0;
        if self.builder.has_reply(&self.finished_replies.to_string()) {
            self.end_reply("uncounted");
        }

        let transcript = &mut self.builder.transcript;
        for step in &mut transcript.steps {
            expand_scripts(step, classify_by_common_name);
        }
        transcript.extra.compactions = Some(self.compactions);
        transcript.extra.steps_are_inferred = has_no_counts;
        if parent_id.is_some() {
            transcript.trajectory_id = transcript.session_id.clone();
        }
        Session::with_parent(self.builder.finish(), parent_id)
    }
}

/// Older releases wrap a command's output in JSON, and newer ones put a few lines of text above it.
fn find_exit_code(output: &str) -> Option<i64> {
    if let Ok(wrapped) = serde_json::from_str::<Value>(output) {
        return wrapped["metadata"]["exit_code"].as_i64();
    }
    output.lines().take_while(|line| *line != "Output:").find_map(|line| {
        let code =
            line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?;
        code.parse().ok()
    })
}
