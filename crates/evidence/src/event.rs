//! This module defines the events on a trial's timeline, which reports and the dashboard show.

use canarygrid_transcript::{Family, Speaker};
use canarygrid_wire::Spend;
use serde::Serialize;
use serde_json::{Map, Value};

/// This is one thing that happened in a trial, with its time.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TimelineEvent {
    /// This names the subagent or other conversation. It is `None` in the main conversation.
    pub lane: Option<String>,
    /// The start is measured from the trial's first event.
    pub start_ms: Option<u64>,
    /// This is `None` if the record does not show how long the event took.
    pub duration_ms: Option<u64>,
    /// This says what happened.
    #[serde(flatten)]
    pub action: Action,
}

/// This says what happened in an event.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    /// The harness sent text to the model.
    Prompt { speaker: Speaker, text: String },
    /// The model replied.
    Model { model: Option<String>, text: String, reasoning: Option<String>, spend: Option<Spend> },
    /// A model call got no complete answer. `response` holds whatever did arrive.
    Unanswered { problem: String, response: String },
    /// The model called a tool.
    Tool(ToolUse),
}

/// This is a tool call together with its result.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolUse {
    /// This is the harness's own name for the tool.
    pub name: String,
    /// This says what kind of work the call does.
    pub family: Family,
    /// This is the argument that best describes the call: its command, pattern or file.
    pub subject: String,
    /// These are all of the call's arguments.
    pub arguments: Map<String, Value>,
    /// This is `None` if the call never returned.
    pub result: Option<String>,
    /// This is `None` if the record does not say whether the call failed.
    pub failed: Option<bool>,
}

impl TimelineEvent {
    /// Returns the tool call, if the event is one.
    pub fn tool(&self) -> Option<&ToolUse> {
        match &self.action {
            Action::Tool(tool) => Some(tool),
            Action::Prompt { .. } | Action::Model { .. } | Action::Unanswered { .. } => None,
        }
    }

    /// Returns true for an unanswered model call, and for a tool call that is known to have failed.
    pub fn failed(&self) -> bool {
        match &self.action {
            Action::Unanswered { .. } => true,
            Action::Tool(tool) => tool.failed == Some(true),
            Action::Prompt { .. } | Action::Model { .. } => false,
        }
    }

    /// Returns when the event ended. An event of unknown duration ends when it starts.
    pub fn end_ms(&self) -> Option<u64> {
        Some(self.start_ms?.saturating_add(self.duration_ms.unwrap_or(0)))
    }
}
