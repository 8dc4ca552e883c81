//! Claude Code's `stream-json` output, and the session files in its projects folder.
//!
//! Both give a reply as one event per content block, each repeating the reply's id and usage.

use std::borrow::Cow;
use std::collections::BTreeMap;

use canarygrid_wire::Spend;

use super::Session;
use super::draft::{Draft, disjoint_usage};
use super::events::{Event, Warnings, by_session};
use super::json::Json;
use super::shape::Shape::{self, Only, Whole};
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
pub(super) const EVENT: Shape = Only(&[
    ("type", Whole),
    ("message", MESSAGE),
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
    ("usage", USAGE),
]);
const MESSAGE: Shape =
    Only(&[("id", Whole), ("model", Whole), ("content", Whole), ("usage", USAGE)]);
const USAGE: Shape = Only(&[
    (REPLY_USAGE[0], Whole),
    (REPLY_USAGE[1], Whole),
    (REPLY_USAGE[2], Whole),
    (REPLY_USAGE[3], Whole),
]);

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

fn subagent_of<'a>(event: &'a Event) -> Option<&'a str> {
    let sidechain = || event["agentId"].as_str().unwrap_or("sidechain");
    event["parent_tool_use_id"].as_str().or((event["isSidechain"] == true).then(sidechain))
}

fn assistant(draft: &mut Draft, event: &Event) {
    let message = &event["message"];
    let model = message["model"].as_str();
    // Claude Code words its own errors as replies.
    if model == Some("<synthetic>") {
        return draft.hear(Speaker::System, message["content"].prose());
    }
    let reply = message["id"].as_str().map_or_else(|| event.line.to_string().into(), Cow::from);
    draft.describe(None, model);
    draft.say(&reply, &message["content"].prose());
    for block in message["content"].items() {
        draft.think(&reply, block["thinking"].text());
        if block["type"] == "tool_use" {
            draft.call(&reply, block["id"].text(), block["name"].text(), &block["input"]);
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

fn user(draft: &mut Draft, content: &Json) {
    for block in content.items().iter().filter(|block| block["type"] == "tool_result") {
        let failed = Some(block["is_error"] == true);
        draft.answer(block["tool_use_id"].text(), block["content"].prose(), failed);
    }
    draft.hear(Speaker::User, content.prose());
}

/// `modelUsage` is cumulative and covers subagents and side calls; `usage` is the main loop's.
fn result(draft: &mut Draft, event: &Event) {
    draft.add_duration(&event["duration_ms"]);
    let models = event["modelUsage"].fields();
    if models.is_empty() {
        return draft.report(disjoint_usage(&event["usage"], REPLY_USAGE));
    }
    let spent = |(model, counts): &(Cow<str>, _)| ModelSpend {
        model: Some(model.to_string()),
        spend: disjoint_usage(counts, MODEL_USAGE),
    };
    draft.trajectory.extra.reported_usage = models.iter().map(spent).collect();
}
