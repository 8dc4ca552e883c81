//! The Agent Trajectory Interchange Format, version 1.8.
//!
//! ATIF rejects unknown keys, so whatever it lacks goes in an object's `extra`.

use canarygrid_wire::{Lane, Source, Spend, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Family;

const SCHEMA_VERSION: &str = "ATIF-v1.8";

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
    final_metrics: Option<FinalMetrics>,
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cached_tokens: Option<u64>,
    extra: MetricsExtra,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct MetricsExtra {
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_write_tokens: Option<u64>,
    source: Option<Source>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct FinalMetrics {
    #[serde(skip_serializing_if = "Option::is_none")]
    total_prompt_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_cached_tokens: Option<u64>,
    total_steps: Option<usize>,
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

    pub fn spend(&self) -> Spend {
        self.all_steps().filter_map(|step| step.metrics.as_ref()).map(Metrics::spend).sum()
    }

    /// The last thing that the agent said to the user.
    pub fn final_message(&self) -> Option<String> {
        let said = self.steps.iter().filter(|step| step.source == Speaker::Agent);
        said.map(|step| step.message.text()).rfind(|text| !text.trim().is_empty())
    }

    pub(crate) fn total_up(&mut self) {
        let usage = self.spend().known();
        self.final_metrics = Some(FinalMetrics {
            total_prompt_tokens: usage.map(|usage| usage.input()),
            total_completion_tokens: usage.map(|usage| usage.output),
            total_cached_tokens: usage.map(|usage| usage.cache_read),
            total_steps: Some(self.steps.len()),
        });
    }
}

impl Step {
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

impl Metrics {
    pub fn spend(&self) -> Spend {
        let (Some(input), Some(output)) = (self.prompt_tokens, self.completion_tokens) else {
            return Spend::UNKNOWN;
        };
        let cache_read = self.cached_tokens.unwrap_or(0).min(input);
        let cache_write = self.extra.cache_write_tokens.unwrap_or(0).min(input - cache_read);
        Spend {
            usage: Usage {
                uncached_input: input - cache_read - cache_write,
                cache_read,
                cache_write,
                output,
            },
            source: self.extra.source.unwrap_or(Source::Harness),
        }
    }
}

impl From<Spend> for Metrics {
    fn from(spend: Spend) -> Self {
        let usage = spend.known();
        Self {
            prompt_tokens: usage.map(|usage| usage.input()),
            completion_tokens: usage.map(|usage| usage.output),
            cached_tokens: usage.map(|usage| usage.cache_read),
            extra: MetricsExtra {
                cache_write_tokens: usage.map(|usage| usage.cache_write),
                source: Some(spend.source),
            },
        }
    }
}

impl ToolCall {
    pub fn command(&self) -> Option<&str> {
        self.argument(&["command", "cmd"])
    }

    pub fn path(&self) -> Option<&str> {
        self.argument(&["file_path", "path", "notebook_path"])
    }

    fn argument(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.arguments.get(*name)?.as_str())
    }
}
