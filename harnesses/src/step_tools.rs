//! This module defines the parts of a manifest that tell the scripted model how to perform a step.
//!
//! The gateway reads them. The doc comments on these types are the help that users see in their
//! editor.

use std::iter;

use canarygrid_wire::Request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A dialect is the way in which a harness expects its model to phrase an action.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// The model calls the tools that each request offers.
    #[default]
    ToolCalls,
    /// The model names the files that it wants to see, and writes its edits as text.
    SearchReplace,
}

/// This names the tool that the scripted model calls for each kind of step in a solution.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StepTools {
    /// This tool reads a file. Its arguments may use `{path}`.
    pub read: Option<StepTool>,
    /// This tool searches the workspace. Its arguments may use `{pattern}`.
    pub search: Option<StepTool>,
    /// This tool replaces text in a file. Its arguments may use `{path}`, `{old}` and `{new}`, or
    /// `{patch}` for the whole edit in the format of OpenAI's `apply_patch`.
    pub edit: Option<StepTool>,
    /// This tool writes a whole file. Its arguments may use `{path}` and `{content}`, or `{patch}`.
    pub write: Option<StepTool>,
    /// Set this if the `write` tool only adds a new file to a folder that exists. Any other file is
    /// then written with a shell command.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub write_only_creates: bool,
    /// This tool runs a shell command. Its arguments may use `{command}`.
    pub shell: Option<StepTool>,
    /// This tool starts a subagent. Its arguments may use `{prompt}`.
    pub delegate: Option<StepTool>,
    /// This tool is called after the last step. Set it if the harness does not stop without that
    /// call.
    pub finish: Option<StepTool>,
}

impl StepTools {
    /// Returns the tools that perform steps. The `finish` tool is not among them.
    pub fn all(&self) -> impl Iterator<Item = &StepTool> {
        [&self.read, &self.search, &self.edit, &self.write, &self.shell, &self.delegate]
            .into_iter()
            .flatten()
    }
}

/// This says how to call one of the harness's tools.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepTool {
    /// This is the name under which the harness offers the tool to the model.
    pub tool: String,
    /// Other versions of the harness use these names for the same tool.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The tool is called with these arguments. Any string in them may use the step's placeholders,
    /// and `{workspace}`.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// Use this in place of `arguments` for a tool that takes free text.
    pub input: Option<String>,
}

impl StepTool {
    /// Returns the tool's name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        iter::once(&self.tool).chain(&self.aliases).map(String::as_str)
    }

    /// Returns the name under which `request` offers this tool, if it offers it.
    pub fn offered_in(&self, request: &Request) -> Option<&str> {
        self.names().find(|name| request.tool(name).is_some())
    }
}
