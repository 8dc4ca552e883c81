//! The Agent Trajectory Interchange Format, version 1.8.
//!
//! ATIF rejects unknown keys, so whatever it lacks goes in an object's `extra`.

use canarygrid_wire::{Lane, Mode, Source};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Family;
use crate::usage::{FinalMetrics, Metrics, ModelSpend};

const SCHEMA_VERSION: &str = "ATIF-v1.8";
/// A shorter session id, such as `test` or a redaction, may well be shared by other sessions.
const MIN_UNIQUE_ID_BYTES: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    #[serde(default)]
    schema_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trajectory_id: Option<String>,
    pub agent: Agent,
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) final_metrics: Option<FinalMetrics>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagent_trajectories: Vec<Trajectory>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub extra: TrajectoryExtra,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrajectoryExtra {
    /// Set on an embedded trajectory that was built from the wire.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lane: Option<Lane>,
    /// Where tool-call durations came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_source: Option<Source>,
    /// How long the agent ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// `None` where the record would not show one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compactions: Option<u64>,
    /// The record does not show where one model reply ends and the next begins.
    #[serde(skip_serializing_if = "is_default")]
    pub steps_are_inferred: bool,
    /// The harness's own totals, subagents included. They replace the sum over the steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) reported_usage: Vec<ModelSpend>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialLabel>,
}

/// Which trial an exported transcript records, so that it reads back as that trial.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrialLabel {
    pub id: Option<String>,
    pub arm: String,
    pub scenario: String,
    pub number: u32,
    pub mode: Mode,
    pub outcome: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub name: String,
    pub version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    step_id: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timestamp: Option<String>,
    pub source: Speaker,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_name: Option<String>,
    pub message: Content,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub observation: Observation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    System,
    User,
    Agent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Parts(Vec<Value>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub tool_call_id: String,
    pub function_name: String,
    pub arguments: Map<String, Value>,
    #[serde(default)]
    pub extra: CallExtra,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallExtra {
    pub family: Family,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// `None` where neither the wire nor a log says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
    /// The log says that the call wrote a whole file, though its arguments do not.
    #[serde(skip_serializing_if = "is_default")]
    pub whole_file: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub results: Vec<ObservationResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ObservationResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_call_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Trajectory {
    pub fn new(agent: Agent) -> Self {
        Self { schema_version: SCHEMA_VERSION.to_owned(), agent, ..Self::default() }
    }

    /// Appends a step, numbered as ATIF requires.
    pub fn say(&mut self, source: Speaker, message: impl Into<String>) -> &mut Step {
        let step = Step {
            step_id: self.steps.len() + 1,
            timestamp: None,
            source,
            model_name: None,
            message: Content::Text(message.into()),
            reasoning_content: None,
            tool_calls: Vec::new(),
            observation: Observation::default(),
            metrics: None,
        };
        self.steps.push_mut(step)
    }

    /// This trajectory's steps, then those of everything embedded in it.
    pub fn all_steps(&self) -> Box<dyn Iterator<Item = &Step> + '_> {
        Box::new(
            self.steps.iter().chain(self.subagent_trajectories.iter().flat_map(Self::all_steps)),
        )
    }

    pub fn all_tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.all_steps().flat_map(|step| &step.tool_calls)
    }

    /// The last thing that the agent said to the user.
    pub fn final_message(&self) -> Option<String> {
        let said = self.steps.iter().filter(|step| step.source == Speaker::Agent);
        said.map(|step| step.message.text()).rfind(|text| !text.trim().is_empty())
    }

    pub(crate) fn has_replies(&self) -> bool {
        self.all_steps().any(|step| step.source == Speaker::Agent)
    }

    pub fn unique_id(&self) -> Option<&str> {
        self.session_id.as_deref().filter(|id| id.len() >= MIN_UNIQUE_ID_BYTES)
    }

    pub fn started_at(&self) -> Option<Timestamp> {
        self.steps.iter().find_map(|step| step.timestamp.as_ref()?.parse().ok())
    }

    /// Embeds a subagent, unless a copy of it is there already.
    pub fn embed(&mut self, subagent: Self) {
        // Claude Code's stream and its files name one subagent differently, but not its calls.
        let first_call = |it: &Self| it.all_tool_calls().next().map(|it| it.tool_call_id.clone());
        let theirs = first_call(&subagent);
        let is_a_copy = |known: &Self| {
            known.trajectory_id == subagent.trajectory_id
                || (theirs.is_some() && first_call(known) == theirs)
        };
        if !self.subagent_trajectories.iter().any(is_a_copy) {
            self.subagent_trajectories.push(subagent);
            self.total_up();
        }
    }
}

impl Agent {
    /// ATIF requires a version, so an unknown one is spelled out.
    pub fn known_version(&self) -> Option<&str> {
        Some(self.version.as_str()).filter(|version| *version != "unknown")
    }
}

impl Step {
    /// What one of its calls gave back, as text.
    pub fn result_of(&self, call: &ToolCall) -> Option<String> {
        let is_for_it = |id: &String| *id == call.tool_call_id;
        let mut results = self.observation.results.iter();
        let result =
            results.find(|result| result.source_call_id.as_ref().is_some_and(is_for_it))?;
        result.content.as_ref().map(Content::text)
    }

    pub(crate) fn observe(&mut self, call_id: &str, content: String) {
        let source_call_id = Some(call_id.to_owned());
        self.observation
            .results
            .push(ObservationResult { source_call_id, content: Some(Content::Text(content)) });
    }
}

impl Content {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Parts(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        }
    }
}

impl ToolCall {
    pub fn command(&self) -> Option<&str> {
        self.argument(&["command", "cmd", "keystrokes"])
    }

    pub fn path(&self) -> Option<&str> {
        self.argument(&["file_path", "path", "notebook_path", "filePath"])
    }

    pub(crate) fn argument(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.arguments.get(*name)?.as_str())
    }
}
