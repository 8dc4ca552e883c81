//! Claude Code's `stream-json` output, and the session files in its projects folder.
//!
//! Both give a reply as one event per content block, each repeating the reply's id and usage.

use std::collections::BTreeMap;

use canarygrid_wire::Spend;
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Session;
use super::draft::{Draft, disjoint_usage};
use super::events::{Event, Warnings, by_session, items, prose, string};
use super::shape::Fields;
use super::shape::Shape::{Only, Whole};
use crate::{Metrics, ModelSpend, Speaker};

const HARNESS: &str = "claude-code";
const REPLY_USAGE: [&str; 4] =
    ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
const MODEL_USAGE: [&str; 4] =
    ["inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"];
/// Events that hold no reply, call or usage, or only repeat one.
const BOOKKEEPING: &[&str] = &[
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

/// All that is read of an event. Most of a session's bytes are in none of it.
const EVENT: Fields = &[
    ("type", Whole),
    ("message", Only(MESSAGE)),
    ("timestamp", Whole),
    ("sessionId", Whole),
    ("isSidechain", Whole),
    ("version", Whole),
    ("agentId", Whole),
    ("session_id", Whole),
    ("parent_tool_use_id", Whole),
    ("subtype", Whole),
    ("claude_code_version", Whole),
    ("model", Whole),
    ("timestamp_ms", Whole),
    ("duration_ms", Whole),
    ("modelUsage", Whole),
    ("usage", Only(USAGE)),
];
const MESSAGE: Fields =
    &[("id", Whole), ("model", Whole), ("content", Whole), ("usage", Only(USAGE))];
const USAGE: Fields = {
    let [input, read, write, output] = REPLY_USAGE;
    &[(input, Whole), (read, Whole), (write, Whole), (output, Whole)]
};

pub(super) struct Essentials(Value);

impl<'de> Deserialize<'de> for Essentials {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Only(EVENT).deserialize(json).map(Self)
    }
}

impl From<Essentials> for Value {
    fn from(Essentials(event): Essentials) -> Self {
        event
    }
}

pub(super) fn read(events: &[Event], warnings: &mut Warnings) -> Vec<Session> {
    let sessions = by_session(events, &["session_id", "sessionId"]);
    sessions.into_iter().flat_map(|(id, events)| read_session(id, &events, warnings)).collect()
}

fn read_session(id: Option<&str>, events: &[&Event], warnings: &mut Warnings) -> Vec<Session> {
    let mut main = Draft::new(HARNESS, id);
    let mut subagents: BTreeMap<&str, Draft> = BTreeMap::new();
    let mut compactions = 0;
    for event in events {
        let draft = match subagent_of(event) {
            Some(name) => subagents.entry(name).or_insert_with(|| Draft::new(HARNESS, id)),
            None => &mut main,
        };
        draft.set_clock(event.time());
        let version = event["version"].as_str().or(event["claude_code_version"].as_str());
        draft.describe(version, event["model"].as_str());
        match event.kind() {
            "assistant" => assistant(draft, event),
            "user" => user(draft, &event["message"]["content"]),
            "result" => result(draft, event),
            "system" => compactions += u64::from(event["subtype"] == "compact_boundary"),
            kind if BOOKKEEPING.contains(&kind) => {}
            kind => warnings.unknown(event, kind),
        }
    }

    let subagents = subagents.into_iter().filter_map(|(name, mut draft)| {
        draft.trajectory.trajectory_id = Some(name.to_owned());
        // A stream may show only a subagent's prompt, which says nothing of what it spent.
        draft.trajectory.has_replies().then(|| draft.finish())
    });
    if main.trajectory.steps.is_empty() {
        return subagents.map(|each| Session::subagent(each, id.map(String::from))).collect();
    }
    main.trajectory.subagent_trajectories = subagents.collect();
    main.trajectory.extra.compactions = Some(compactions);
    vec![Session::new(main.finish())]
}

fn subagent_of(event: &Event) -> Option<&str> {
    let sidechain = || event["agentId"].as_str().unwrap_or("sidechain");
    event["parent_tool_use_id"].as_str().or((event["isSidechain"] == true).then(sidechain))
}

fn assistant(draft: &mut Draft, event: &Event) {
    let message = &event["message"];
    let model = message["model"].as_str();
    // Claude Code words its own errors as replies.
    if model == Some("<synthetic>") {
        return draft.hear(Speaker::System, prose(&message["content"]));
    }
    let reply = message["id"].as_str().map_or_else(|| event.line.to_string(), String::from);
    draft.describe(None, model);
    draft.say(&reply, &prose(&message["content"]));
    for block in items(&message["content"]) {
        draft.think(&reply, string(&block["thinking"]));
        if block["type"] == "tool_use" {
            draft.call(&reply, string(&block["id"]), string(&block["name"]), &block["input"]);
        }
    }

    let step = draft.reply(&reply);
    step.model_name = model.map(String::from);
    let spend = disjoint_usage(&message["usage"], REPLY_USAGE);
    let earlier = step.metrics.as_ref().map_or(Spend::UNKNOWN, Metrics::spend);
    if event["sessionId"].is_null() {
        // A stream prints each block before the reply's output has been counted.
        step.metrics = Some(Metrics::from(spend).without_output());
    } else if spend.usage.output >= earlier.usage.output {
        step.metrics = Some(spend.into());
    }
}

fn user(draft: &mut Draft, content: &Value) {
    for block in items(content).iter().filter(|block| block["type"] == "tool_result") {
        let failed = Some(block["is_error"] == true);
        draft.answer(string(&block["tool_use_id"]), prose(&block["content"]), failed);
    }
    draft.hear(Speaker::User, prose(content));
}

/// `modelUsage` is cumulative and covers subagents and side calls; `usage` is the main loop's.
fn result(draft: &mut Draft, event: &Event) {
    draft.add_duration(&event["duration_ms"]);
    let Some(models) = event["modelUsage"].as_object().filter(|models| !models.is_empty()) else {
        return draft.report(disjoint_usage(&event["usage"], REPLY_USAGE));
    };
    let spent = |(model, counts): (&String, _)| ModelSpend {
        model: Some(model.clone()),
        spend: disjoint_usage(counts, MODEL_USAGE),
    };
    draft.trajectory.extra.reported_usage = models.iter().map(spent).collect();
}
