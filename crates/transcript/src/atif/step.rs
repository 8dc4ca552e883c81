//! This module defines one step of a transcript: a message, with the tool calls that it made and
//! their results.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tool_call::ToolCall;
use super::unstored::{ReplyFacts, Unstored};
use super::usage::Metrics;

/// This is one message to the model, or one reply from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Steps are counted from 1.
    pub(super) step_id: usize,
    /// The time is written in ISO 8601.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    /// This says who wrote the message.
    pub source: Speaker,
    /// If this is `None`, the reply came from the model that the transcript's agent names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
    /// The message is empty if the model only called tools.
    pub message: Content,
    /// This is the model's reasoning, if the provider showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    /// Only a reply from the model has tool calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// This holds the results of the tool calls.
    #[serde(default, skip_serializing_if = "Observation::is_empty")]
    pub observation: Observation,
    /// These are the tokens that the reply used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    #[serde(skip)]
    pub(crate) facts: Unstored<ReplyFacts>,
}

/// This says who wrote a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    /// The harness wrote it.
    System,
    /// It was sent in the user's name.
    User,
    /// The model wrote it.
    Agent,
}

/// This is the content of a message or of a tool's result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    /// The content is plain text.
    Text(String),
    /// The content is a list of ATIF parts, which may be text or images.
    Parts(Vec<Value>),
}

/// This holds what came back from the tool calls of one step.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// A call that never finished has no result.
    pub results: Vec<ObservationResult>,
}

/// This is the result of one tool call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ObservationResult {
    /// This is the id of the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_call_id: Option<String>,
    /// This is what the tool returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
}

impl Step {
    pub(super) fn new(step_id: usize, source: Speaker, message: String) -> Self {
        Self {
            step_id,
            timestamp: None,
            source,
            model_name: None,
            message: Content::Text(message),
            reasoning_content: None,
            tool_calls: Vec::new(),
            observation: Observation::default(),
            metrics: None,
            facts: Unstored::default(),
        }
    }

    /// Returns the step's time, if it has one that can be parsed.
    pub fn time(&self) -> Option<Timestamp> {
        self.timestamp.as_ref()?.parse().ok()
    }

    /// Returns the result of one of this step's calls, as text.
    pub fn result_of(&self, call: &ToolCall) -> Option<String> {
        let id = Some(&call.tool_call_id);
        let results = &self.observation.results;
        let result = results.iter().find(|result| result.source_call_id.as_ref() == id)?;
        result.content.as_ref().map(Content::text)
    }

    /// Returns true if the model wrote this step.
    pub(crate) fn is_reply(&self) -> bool {
        self.source == Speaker::Agent
    }

    /// Returns the size of what the model wrote: its message, its reasoning and its calls.
    pub(crate) fn count_written_bytes(&self) -> usize {
        let arguments = self.tool_calls.iter().flat_map(|call| call.arguments.values());
        let argument_bytes: usize = arguments
            .map(|value| value.as_str().map_or_else(|| value.to_string().len(), str::len))
            .sum();
        let reasoning_bytes = self.reasoning_content.as_ref().map_or(0, String::len);
        self.message.text().len() + reasoning_bytes + argument_bytes
    }

    /// Adds a call, and returns its index. A result refers to its call by id, so an id that the step
    /// has already gets a number.
    pub(crate) fn add_call(&mut self, mut call: ToolCall) -> usize {
        let index = self.tool_calls.len();
        if self.tool_calls.iter().any(|known| known.tool_call_id == call.tool_call_id) {
            call.tool_call_id = format!("{}#{}", call.tool_call_id, index + 1);
        }
        self.tool_calls.push(call);
        index
    }

    /// Adds the result of the call at `index`, and returns that call.
    pub(crate) fn answer_call(&mut self, index: usize, content: String) -> &mut ToolCall {
        let id = self.tool_calls[index].tool_call_id.clone();
        self.add_result(&id, content);
        &mut self.tool_calls[index]
    }

    /// Puts the results in the order of their calls, since parallel calls may end in any order.
    pub(crate) fn sort_results_by_call(&mut self) {
        self.observation.results.sort_by_cached_key(|result| {
            let id = result.source_call_id.as_ref();
            self.tool_calls.iter().position(|call| Some(&call.tool_call_id) == id)
        });
    }

    pub(crate) fn add_result(&mut self, call_id: &str, content: String) {
        self.observation.results.push(ObservationResult {
            source_call_id: Some(call_id.to_owned()),
            content: Some(Content::Text(content)),
        });
    }
}

impl Content {
    /// Returns the text, and leaves out any images.
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Parts(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        }
    }
}

impl Observation {
    fn is_empty(&self) -> bool {
        self.results.is_empty()
    }
}
