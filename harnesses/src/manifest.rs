//! The manifest format. Field comments become the descriptions in its JSON Schema.

use std::path::{Path, PathBuf};

use canarygrid_scenarios::{HostRule, YamlError, parse_yaml, read_yaml};
use canarygrid_transcript::{LogFormat, ToolFamilies};
use canarygrid_wire::{Protocol, Request};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::validate::validate;
use crate::{Install, Placeholder, fill};

/// One agent program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "canarygrid harness manifest")]
#[non_exhaustive]
pub struct Manifest {
    /// The version of this file's format. There is only 1 so far.
    pub format: Option<u32>,
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// The version to install when an arm names none; for a local program, only a label.
    pub version: Option<String>,
    /// Where the program comes from. It is mounted read-only at `{bundle}`.
    pub install: Option<Install>,
    /// Programs that a scenario's image must have. `glibc` stands for that C library.
    #[serde(default)]
    pub needs: Vec<String>,
    /// The program and its arguments. An argument whose placeholder has no value is left out.
    pub command: Vec<String>,
    #[serde(default)]
    pub env: IndexMap<String, String>,
    /// Files to write in the agent's home before it starts, by relative path.
    #[serde(default)]
    pub home_files: IndexMap<String, String>,
    /// The model to use when an arm names none.
    pub model: Option<String>,
    /// The model protocols that the program speaks, the preferred one first. Empty if it calls no model.
    #[serde(default = "every_protocol")]
    pub protocols: Vec<Protocol>,
    /// Whether it talks to its vendor directly. It then runs live only, unmetered, and needs a `reader`.
    #[serde(default)]
    pub bypasses_gateway: bool,
    /// Variables to pass in from the worker. Their values are scrubbed from all that is stored.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// Hosts that it may reach.
    #[serde(default)]
    pub network: Vec<HostRule>,
    /// A regular expression for the line of output after which it is done, even if it does not exit.
    pub done_when: Option<String>,
    /// Regular expressions for the result of a call that failed, where the protocol cannot say so.
    #[serde(default)]
    pub failed_results: Vec<String>,
    /// How the scripted model must phrase an action.
    #[serde(default)]
    pub dialect: Dialect,
    /// Native tool names by family. Unlisted tools that take a command count as shells.
    #[serde(default)]
    pub tools: ToolFamilies,
    /// The tool that plays each kind of scripted step. A step with none goes through the shell.
    #[serde(default)]
    pub steps: StepTools,
    #[serde(default)]
    pub lanes: Lanes,
    /// Files and folders in the agent's home to keep with each attempt.
    #[serde(default)]
    pub logs: Vec<String>,
    /// A kept log that holds actions which the wire does not show.
    pub reader: Option<Reader>,
    /// Gitignore patterns for what the program itself leaves in the workspace.
    #[serde(default)]
    pub litter: Vec<String>,
    #[serde(default)]
    pub masks: Masks,
    #[serde(default)]
    pub conventions: Conventions,
}

fn every_protocol() -> Vec<Protocol> {
    Protocol::ALL.to_vec()
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// The model calls the tools that each request offers.
    #[default]
    ToolCalls,
    /// The model names files to see them, and writes edits as text.
    SearchReplace,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StepTools {
    /// Arguments may use `{path}`.
    pub read: Option<StepTool>,
    /// Arguments may use `{pattern}`.
    pub search: Option<StepTool>,
    /// Arguments may use `{path}`, `{old}` and `{new}`, or `{patch}` for the `apply_patch` format.
    pub edit: Option<StepTool>,
    /// Arguments may use `{path}` and `{content}`, or `{patch}`.
    pub write: Option<StepTool>,
    /// Arguments may use `{command}`.
    pub shell: Option<StepTool>,
    /// The tool that starts a subagent. Arguments may use `{prompt}`.
    pub delegate: Option<StepTool>,
    /// A call to end on, for a harness that goes on until it gets one.
    pub finish: Option<StepTool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepTool {
    pub tool: String,
    /// What other versions of the harness call it.
    #[serde(default)]
    pub aliases: Vec<String>,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// In place of `arguments`, for a tool that takes free text.
    pub input: Option<String>,
}

/// How to tell the harness's other conversations from its main one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Lanes {
    /// Phrases that mark a request to summarize the conversation.
    pub compaction: Vec<String>,
}

/// Regular expressions for text that means nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Masks {
    /// What varies from run to run, beyond dates, long ids and the version. Fingerprints leave it out.
    pub noise: Vec<String>,
    /// What the harness adds to a tool's result. A replay does not diverge by it.
    pub decoration: Vec<String>,
}

/// Where the harness looks for a project's own extensions, so that `probe` can try them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Conventions {
    /// The folder in the workspace that holds `<name>/SKILL.md`.
    pub skills: Option<String>,
    /// Workspace files, by path, that make the harness run `{command}` around an edit.
    pub hooks: IndexMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reader {
    pub format: LogFormat,
    /// One of the files that `logs` keeps. The default is standard output.
    pub file: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("{path}: {problem}")]
    Invalid { path: PathBuf, problem: String },
    #[error(transparent)]
    Yaml(#[from] YamlError),
}

impl StepTools {
    pub fn all(&self) -> impl Iterator<Item = &StepTool> {
        [&self.read, &self.search, &self.edit, &self.write, &self.shell, &self.delegate]
            .into_iter()
            .flatten()
    }
}

impl StepTool {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.tool].into_iter().chain(&self.aliases).map(String::as_str)
    }

    pub fn offered_in(&self, request: &Request) -> Option<&str> {
        self.names().find(|name| request.tool(name).is_some())
    }
}

impl Manifest {
    pub fn load(path: &Path) -> Result<Self, ManifestError> {
        read_yaml::<Self>(path)?.validated(path)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, ManifestError> {
        parse_yaml::<Self>(path, text.as_bytes())?.validated(path)
    }

    fn validated(self, path: &Path) -> Result<Self, ManifestError> {
        validate(&self)
            .map_err(|problem| ManifestError::Invalid { path: path.to_owned(), problem })?;
        Ok(self)
    }

    pub fn calls_a_model(&self) -> bool {
        !self.protocols.is_empty()
    }

    pub fn uses(&self, placeholder: Placeholder) -> bool {
        self.templates().any(|template| fill(template, &[(placeholder.name(), None)]).is_none())
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &String> {
        self.command.iter().chain(self.env.values()).chain(self.home_files.values())
    }
}
