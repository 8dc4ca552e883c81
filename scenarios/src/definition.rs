//! This module defines the contents of `scenario.yaml`, and checks the rules that its types cannot.
//!
//! The doc comments on [`Definition`] become the descriptions in the scenario's JSON Schema, so
//! they are the help that users see in their editor.

use std::path::Path;
use std::time::Duration;

use canarygrid_transcript::Family;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{CompletionGates, Environment, FaultInjection, HostRule, Step, is_plain_relative};

/// A scenario's folder holds its definition in a file of this name.
pub(crate) const DEFINITION_FILE: &str = "scenario.yaml";
/// No agent and no check may be given more time than this.
pub(crate) const MAX_TIMEOUT: Duration = Duration::from_hours(7 * 24);

/// This release reads this version of the scenario format.
const FORMAT: u32 = 1;
/// A prompt or a command is passed as one argument, and Linux allows at most 128 KiB in one.
const MAX_ARGUMENT_BYTES: usize = 100_000;

/// A `scenario.yaml` defines one task for an agent, and how to check the result. Only `prompt` and
/// `success` are required.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "canarygrid scenario")]
#[non_exhaustive]
pub struct Definition {
    /// This is the version of the scenario format. The only version so far is 1.
    pub format: Option<u32>,
    /// This is one line about the scenario, which listings show.
    #[serde(default)]
    pub description: String,
    /// The agent is given this task. Write it as a user would.
    pub prompt: String,
    /// This shell command is the success check, which the agent never sees. It runs in the
    /// workspace after the agent has stopped, with the scenario's `tests/` folder at `/tests`. It
    /// must exit with 0 for the trial to pass.
    pub success: String,
    /// The agent may take this long, such as `90s` or `10m`.
    #[serde(default = "default_timeout", with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    /// The success check may take this long, and so may each command of a completion gate.
    #[serde(default = "default_timeout", with = "humantime_serde")]
    #[schemars(with = "String")]
    pub check_timeout: Duration,
    /// This command is a check that the agent may see. Some harnesses run it after each edit.
    pub test_command: Option<String>,
    /// The task is expected to need these families of tools. This is only a hint for readers, and
    /// never fails a trial.
    #[serde(default)]
    pub expected_tools: Vec<Family>,
    /// These steps are the reference solution, which the scripted model and the `oracle` harness
    /// play.
    pub solution: Option<Vec<Step>>,
    /// These are plausible wrong answers, by name. Each is a list of steps to play after the
    /// solution, and `canarygrid scenarios check` requires every one of them to fail.
    #[serde(default)]
    pub mistakes: IndexMap<String, Vec<Step>>,
    /// This says which image the scenario runs in, and how its workspace is prepared.
    #[serde(default)]
    pub environment: Environment,
    /// The agent may reach these hosts, in addition to those that its manifest lists.
    #[serde(default)]
    pub network: Vec<HostRule>,
    /// This describes how the task is meant to be solved, for the `fidelity` and `judge` completion
    /// gates. The agent never sees it.
    pub design: Option<String>,
    /// A trial must also pass these completion gates, after `success`.
    #[serde(default)]
    pub gates: CompletionGates,
    /// The scripted model injects these faults into its replies.
    #[serde(default)]
    pub stage: FaultInjection,
}

fn default_timeout() -> Duration {
    Duration::from_mins(10)
}

impl Definition {
    /// Returns the steps of the solution, followed by those of `mistake` if one is named.
    ///
    /// Returns `None` if the scenario has no solution.
    pub fn steps(&self, mistake: Option<&str>) -> Option<Vec<Step>> {
        let mut steps = self.solution.clone()?;
        if let Some(mistake_steps) = mistake.and_then(|name| self.mistakes.get(name)) {
            steps.extend_from_slice(mistake_steps);
        }
        Some(steps)
    }

    /// Checks the definition, and describes the first problem in a message for the user.
    pub(crate) fn validate(&self) -> Result<(), String> {
        if let Some(format) = self.format
            && format != FORMAT
        {
            return Err(format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            ));
        }

        check_argument("prompt", &self.prompt)?;
        check_argument("success", &self.success)?;
        check_timeout("timeout", self.timeout)?;
        check_timeout("check_timeout", self.check_timeout)?;

        if self.gates.fidelity.is_some() && self.design.is_none() {
            return Err("`gates.fidelity` compares the patch with `design`; add one".to_owned());
        }
        if self.solution.is_none() && !self.mistakes.is_empty() {
            return Err("`mistakes` are played after the solution; add a `solution`".to_owned());
        }

        if let Some(steps) = &self.solution {
            check_steps("solution", steps)?;
        }
        for (name, steps) in &self.mistakes {
            check_steps(&format!("mistakes.{name}"), steps)?;
        }
        Ok(())
    }
}

/// Checks text that will be passed to a program as one argument.
fn check_argument(field: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        return Err(format!("`{field}` is empty; give it some text"));
    }
    if text.len() > MAX_ARGUMENT_BYTES || text.contains('\0') {
        return Err(format!(
            "`{field}` is over {MAX_ARGUMENT_BYTES} bytes or holds a NUL; move it into a file"
        ));
    }
    Ok(())
}

fn check_timeout(field: &str, timeout: Duration) -> Result<(), String> {
    if timeout.is_zero() || timeout > MAX_TIMEOUT {
        return Err(format!("`{field}` must be over zero and at most 7 days, such as 10m"));
    }
    Ok(())
}

fn check_steps(field: &str, steps: &[Step]) -> Result<(), String> {
    for (index, step) in steps.iter().enumerate() {
        if let Err(problem) = check_step(step) {
            return Err(format!("`{field}`, step {}: {problem}", index + 1));
        }
    }
    Ok(())
}

fn check_step(step: &Step) -> Result<(), String> {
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
