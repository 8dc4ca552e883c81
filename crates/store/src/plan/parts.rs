//! This module defines the smaller records that a plan is made of.
//!
//! `Graders`, `Grader` and `Resources` are also sections of the settings, so users read their doc
//! comments in the JSON Schema.

use canarygrid_scenarios::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The models that completion gates ask.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Graders {
    /// The model that compares a patch with the scenario's design. Its provider must have an OpenAI-compatible embeddings endpoint.
    pub embeddings: Option<Grader>,
    /// The model that judges the agent's work.
    pub judge: Option<Grader>,
}

/// A model that helps to grade trials.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grader {
    /// The name of the provider that serves the model.
    pub provider: String,
    /// The name of the model at that provider.
    pub model: String,
}

/// The limits on one sandbox.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    /// How many CPUs the sandbox may use.
    pub cpus: f64,
    /// How much memory it may use. Files in the workspace count too, because they are held in memory.
    pub memory_mb: u32,
    /// How many processes and threads it may have.
    pub processes: u32,
}

impl Default for Resources {
    fn default() -> Self {
        Self { cpus: 2.0, memory_mb: 4096, processes: 1024 }
    }
}

/// A scenario as a plan refers to it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedScenario {
    /// The name that reports show. It is unique within the plan.
    pub name: String,
    /// The digest of the scenario's files, which are among the run's inputs.
    pub files: Digest,
    /// One of the scenario's `mistakes`, which the script plays after the solution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mistake: Option<String>,
    /// In replay mode, the files of each recorded attempt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recordings: Vec<Digest>,
}

impl PlannedScenario {
    /// Returns the recording that the trial with this number replays. Trials take the recordings in
    /// turn, and start again from the first when they run out.
    pub fn recording(&self, trial: u32) -> Option<&Digest> {
        if self.recordings.is_empty() {
            return None;
        }
        let position = (trial as usize).saturating_sub(1);
        self.recordings.get(position % self.recordings.len())
    }
}
