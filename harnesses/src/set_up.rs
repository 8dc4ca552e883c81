//! This module defines the parts of a manifest that let one probe serve many harnesses.
//!
//! Only the client reads them, when it turns a probe into a scenario. The doc comments on these
//! types are the help that users see in their editor.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A set-up says how a user gives this harness one thing, such as a hook or an MCP server. Any
/// string in it may use `{NAME}` for one of its parameters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SetUp {
    /// A probe must give each of these parameters a value.
    pub parameters: Vec<String>,
    /// A probe may leave these parameters out. A field or an item that is then null is dropped.
    pub defaults: Map<String, Value>,
    /// These files are written, by their paths in the workspace or below `~/`. Text replaces the
    /// file. A map is merged into what the file holds, as TOML if its name says so and else as JSON.
    pub files: Map<String, Value>,
    /// These arguments are added to the command.
    pub args: Vec<String>,
    /// These arguments are taken out of the command.
    pub without_args: Vec<String>,
    /// These environment variables are set, or removed if they are null.
    pub env: Map<String, Value>,
    /// This shell command runs in the workspace before the harness starts.
    pub before: Option<String>,
}

/// This says where the harness reads what a user declares, so that an overlay can be checked. Each
/// path is in the workspace, or below `~/`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DeclarationPlaces {
    /// Each key is a file, and each value is the JSON pointer of its map of MCP servers.
    pub mcp_servers: IndexMap<String, String>,
    /// Each key is a file, and each value is the JSON pointer of its map from events to hooks.
    pub hooks: IndexMap<String, String>,
    /// These folders hold skills, each as `<name>/SKILL.md`.
    pub skills: Vec<String>,
    /// These are instruction files, or folders of them.
    pub instructions: Vec<String>,
    /// Each key is a file, and each value is the JSON pointer of the permission mode that it chooses.
    pub permission_modes: IndexMap<String, String>,
    /// The harness ignores each of these files unless it has further `home_files`, such as one that
    /// trusts the project. They are added for an overlay that has the file.
    pub enabled_by: IndexMap<String, IndexMap<String, String>>,
}

impl DeclarationPlaces {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
