//! This module defines the steps that the scripted model plays, and checks them.
//!
//! A [`Step`] means the same to every harness and to a plain shell. A [`ScriptStep`] is one of
//! those, or something that only a model can do. The doc comments on these types are the help that
//! users see in their editor.

use std::path::Path;
use std::slice;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Step, TextPattern, is_plain_relative};

/// One reply may hold this many tool calls.
const MAX_CALLS_TOGETHER: usize = 100;

/// This is one step for the scripted model.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(from = "WrittenStep")]
#[non_exhaustive]
pub enum ScriptStep {
    /// This step names no tool, so a shell can play it too.
    Basic(Step),
    /// Calls a tool by its name.
    Call(NamedCall),
    /// Adds this reasoning to the next reply.
    Think(String),
    /// Makes the tool calls of these steps in one reply.
    Together(Vec<ScriptStep>),
}

/// A step is one action in a solution. Its paths are relative to the workspace.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum WrittenStep {
    /// Reads the file at this path.
    Read(String),
    /// Searches the workspace for this regular expression.
    Search(String),
    /// Replaces the text `old`, which should occur only once in the file, with `new`.
    Edit { path: String, old: String, new: String },
    /// Creates a file, or replaces all of its content.
    Write { path: String, content: String },
    /// Runs this shell command in the workspace.
    Shell(String),
    /// Starts a subagent with this prompt.
    Delegate(String),
    /// Says this to the user. The last `say` is the agent's final message.
    Say(String),
    /// Calls any tool by its name. The step is skipped if the harness does not offer that tool.
    Call(NamedCall),
    /// Adds this reasoning to the next reply, as a signed thinking block or a reasoning item.
    Think(String),
    /// Makes the tool calls of these steps in one reply.
    Together(Vec<ScriptStep>),
}

impl From<WrittenStep> for ScriptStep {
    fn from(written: WrittenStep) -> Self {
        Self::Basic(match written {
            WrittenStep::Read(path) => Step::Read(path),
            WrittenStep::Search(pattern) => Step::Search(pattern),
            WrittenStep::Edit { path, old, new } => Step::Edit { path, old, new },
            WrittenStep::Write { path, content } => Step::Write { path, content },
            WrittenStep::Shell(command) => Step::Shell(command),
            WrittenStep::Delegate(prompt) => Step::Delegate(prompt),
            WrittenStep::Say(text) => Step::Say(text),
            WrittenStep::Call(call) => return Self::Call(call),
            WrittenStep::Think(text) => return Self::Think(text),
            WrittenStep::Together(steps) => return Self::Together(steps),
        })
    }
}

/// This is a call of a tool that the scenario names.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NamedCall {
    /// This is the tool's name. An MCP tool is `mcp__SERVER__TOOL` for every harness.
    pub tool: String,
    /// Other versions of the harness offer the tool under these names.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// The tool is given these arguments.
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// A tool that takes free text is given this, in place of `arguments`.
    pub input: Option<String>,
    /// `{NAME}` in the arguments is filled in from the latest earlier tool result that matches the
    /// pattern of that name: with its first group, or else with the whole match.
    #[serde(default)]
    pub capture: IndexMap<String, TextPattern>,
}

impl ScriptStep {
    /// Returns the kind of step, as `scenario.yaml` spells it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Basic(step) => step.kind(),
            Self::Call(_) => "call",
            Self::Think(_) => "think",
            Self::Together(_) => "together",
        }
    }

    /// Returns the steps inside a `together`, or else this step alone.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Together(steps) => steps,
            _ => slice::from_ref(self),
        }
    }

    /// Returns the step if a shell can play it too.
    pub fn as_basic(&self) -> Option<&Step> {
        match self {
            Self::Basic(step) => Some(step),
            _ => None,
        }
    }

    fn check(&self) -> Result<(), String> {
        match self {
            Self::Basic(step) => check_basic_step(step),
            Self::Call(call) => check_call(call),
            Self::Think(text) if text.trim().is_empty() => {
                Err("`think` is empty; give it some text".to_owned())
            }
            Self::Think(_) => Ok(()),
            Self::Together(steps) => check_together(steps),
        }
    }
}

/// Returns the basic steps among `steps`, including those inside a `together`.
pub(crate) fn list_basic_steps(steps: &[ScriptStep]) -> impl Iterator<Item = &Step> {
    steps.iter().flat_map(ScriptStep::members).filter_map(ScriptStep::as_basic)
}

/// Returns `steps` as the scripted model takes them.
pub(crate) fn to_script_steps(steps: &[Step]) -> Vec<ScriptStep> {
    steps.iter().cloned().map(ScriptStep::Basic).collect()
}

/// Checks the steps in `field`, and describes the first problem in a message for the user.
pub(crate) fn check_steps(field: &str, steps: &[ScriptStep]) -> Result<(), String> {
    for (index, step) in steps.iter().enumerate() {
        step.check().map_err(|problem| format!("`{field}`, step {}: {problem}", index + 1))?;
    }
    Ok(())
}

fn check_basic_step(step: &Step) -> Result<(), String> {
    if let Some(path) = step.path()
        && !is_plain_relative(Path::new(path))
    {
        return Err(format!(
            "{path:?} is not inside the workspace; give a relative path without `..`"
        ));
    }
    if let Step::Edit { old, .. } = step
        && old.is_empty()
    {
        return Err("`old` is empty; use `write` for a new file".to_owned());
    }
    Ok(())
}

fn check_call(call: &NamedCall) -> Result<(), String> {
    if call.tool.trim().is_empty() {
        return Err("`tool` is empty; give the name of a tool".to_owned());
    }
    if call.input.is_some() && !call.arguments.is_empty() {
        return Err("a call has both `arguments` and `input`; keep one".to_owned());
    }

    let text =
        call.input.clone().unwrap_or_else(|| Value::from(call.arguments.clone()).to_string());
    match call.capture.keys().find(|name| !text.contains(&format!("{{{name}}}"))) {
        Some(name) => Err(format!("`capture` has {name:?}; write {{{name}}} in an argument")),
        None => Ok(()),
    }
}

fn check_together(steps: &[ScriptStep]) -> Result<(), String> {
    if steps.is_empty() || steps.len() > MAX_CALLS_TOGETHER {
        return Err(format!("`together` must hold from 1 to {MAX_CALLS_TOGETHER} steps"));
    }
    for step in steps {
        if matches!(
            step,
            ScriptStep::Basic(Step::Say(_)) | ScriptStep::Think(_) | ScriptStep::Together(_)
        ) {
            let kind = step.kind();
            return Err(format!("`together` holds only tool calls; move its `{kind}` before it"));
        }
    }
    check_steps("together", steps)
}
