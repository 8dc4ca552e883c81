//! This module defines the contents of a probe's file.
//!
//! The doc comments on these types become the descriptions in the probe's JSON Schema, so they are
//! the help that users see in their editor.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::expectation::{Expectation, Observation};

/// A probe is a small scenario for the scripted model, with what to expect of the harness. Only
/// `question` and `expect` are required. The fields that it shares with a scenario default to a task
/// in which the agent reads `notes.txt`, and changes its one line from `before` to `after`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "canarygrid probe")]
pub struct ProbeDefinition {
    /// This is the version of the probe format. The only version so far is 1.
    pub(crate) format: Option<u32>,
    /// These few words say what the probe tries, such as `a hook prints 20 kB`.
    pub(crate) question: String,
    /// The sentence about a regression starts with these words, such as `A hook's output is cut`.
    pub(crate) loss: Option<String>,
    /// This is the part of the harness that the probe examines. The default is its folder's name.
    pub(crate) area: Option<String>,
    /// This says why the probe matters, or where the behaviour is promised.
    pub(crate) description: Option<String>,
    /// The probe applies only to the harnesses with these names. By default it applies to each one
    /// whose manifest has the set-ups, actions and terms that it uses.
    #[serde(default)]
    pub(crate) harnesses: Vec<String>,
    /// Reports give this reason if a manifest lacks a set-up, an action or a term.
    pub(crate) does_not_apply: Option<String>,
    /// If an arm names no route, the probe runs on the direct route as well as on the proxy route.
    #[serde(default)]
    pub(crate) both_routes: bool,

    /// Each entry names one of the manifest's set-ups, alone or as the key of its parameters.
    #[serde(default)]
    pub(crate) given: Vec<Value>,
    /// These files are in the workspace's starting commit. A map is written as JSON, or as TOML if
    /// the file's name says so.
    #[serde(default)]
    pub(crate) files: Map<String, Value>,
    /// The agent is given this task.
    pub(crate) prompt: Option<String>,
    /// The scripted model plays these steps. A step `use: {NAME: VALUES}` plays one of the
    /// manifest's actions.
    pub(crate) solution: Option<Vec<Value>>,
    /// These later turns follow the first, as in a scenario.
    pub(crate) turns: Option<Vec<Value>>,
    /// The scripted model injects these faults, as in a scenario.
    pub(crate) stage: Option<Map<String, Value>>,
    /// This changes how the harness is started and stopped, as in a scenario.
    #[serde(default)]
    pub(crate) launch: Map<String, Value>,
    /// This shell command decides the observation `passed`.
    pub(crate) success: Option<String>,
    /// The harness may take this long. The default is `3m`.
    pub(crate) timeout: Option<String>,

    /// The harness should do each of these things.
    pub(crate) expect: Vec<Expectation>,
    /// Set this if the harness is right to send the model nothing. Otherwise that is a loss.
    #[serde(default)]
    pub(crate) may_skip_model: bool,
    /// This chooses the words of the finding. By default they describe the first expectation that
    /// is not met, or else those that have no right answer, or else they are "yes".
    pub(crate) finding: Option<FindingWords>,
}

/// This says how to sum up a trial.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FindingWords {
    /// The finding is the value of this observation. Without one it is "yes" if every expectation
    /// is met, and "no" otherwise.
    pub(crate) observe: Option<Observation>,
    /// A finding that is one of these keys is replaced by its value.
    #[serde(default)]
    pub(crate) words: IndexMap<String, String>,
}
