//! This module defines the turns that follow a scenario's first prompt.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::ScriptStep;

/// A turn is a further prompt in the same conversation, given once the agent has answered the last.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Turn {
    /// The agent is given this prompt.
    pub prompt: String,
    /// The scripted model and the `oracle` harness play these steps in this turn.
    #[serde(default)]
    pub solution: Vec<ScriptStep>,
    /// This much time seems to pass before the turn, such as `70m`. Only the clocks move, so it
    /// counts toward no duration and no timeout.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub idle: Duration,
    /// By default a new process resumes the conversation. With `false`, the same process goes on.
    #[serde(default = "resumes_by_default")]
    pub resume: bool,
}

fn resumes_by_default() -> bool {
    true
}
