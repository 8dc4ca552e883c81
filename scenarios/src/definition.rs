//! This module defines the contents of `scenario.yaml`, and checks the rules that its types cannot.
//!
//! The doc comments on [`Definition`] become the descriptions in the scenario's JSON Schema, so
//! they are the help that users see in their editor.

use std::collections::BTreeSet;
use std::time::Duration;

use canarygrid_transcript::Family;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::launch::Launch;
use crate::script_step::{check_steps, list_basic_steps, to_script_steps};
use crate::{
    CompletionGates, Environment, FaultInjection, HostRule, PathPattern, ScriptStep, Step, Turn,
};

/// A scenario's folder holds its definition in a file of this name.
pub(crate) const DEFINITION_FILE: &str = "scenario.yaml";
/// No agent and no check may be given more time than this.
pub(crate) const MAX_TIMEOUT: Duration = Duration::from_hours(7 * 24);

/// This release reads this version of the scenario format.
const FORMAT: u32 = 1;
/// A prompt or a command is passed as one argument, and Linux allows at most 128 KiB in one.
const MAX_ARGUMENT_BYTES: usize = 100_000;
/// A scenario may have this many turns after its first.
const MAX_TURNS: usize = 100;
/// The clocks may move on by this much before one turn.
const MAX_IDLE: Duration = Duration::from_hours(30 * 24);

/// A `scenario.yaml` defines one task for an agent, and how to check the result. Only `prompt` and
/// `success` are required.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, remote = "Self")]
#[schemars(title = "canarygrid scenario", !remote)]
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
    /// The agent may take this long for all its turns, such as `90s` or `10m`.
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
    /// These are the basic steps of the first turn's solution. [`Self::script`] returns them all.
    #[serde(skip)]
    pub solution: Option<Vec<Step>>,
    /// These steps are the reference solution, which the scripted model and the `oracle` harness
    /// play.
    #[serde(rename = "solution")]
    extended_solution: Option<Vec<ScriptStep>>,
    /// This file holds the reference solution as a patch from `git diff`, in place of `solution`. Its
    /// path starts with `solution/`. The scripted model plays it with the harness's own tools.
    pub solution_patch: Option<String>,
    /// The check finds the starting files that match these patterns in `/tests/original`. So it can
    /// undo what an agent did to the tests that it could see.
    #[serde(default)]
    pub original_tests: Vec<PathPattern>,
    /// `prompt` and `solution` are the first turn of the conversation. These are the later ones.
    #[serde(default)]
    pub turns: Vec<Turn>,
    /// These are plausible wrong answers, by name. Each is a list of steps to play after the
    /// solution, and `canarygrid scenarios check` requires every one of them to fail.
    #[serde(default)]
    pub mistakes: IndexMap<String, Vec<Step>>,
    /// This says which image the scenario runs in, and how its workspace is prepared.
    #[serde(default)]
    pub environment: Environment,
    /// This changes how the harness is started, and looks at what it left running.
    #[serde(default)]
    pub launch: Launch,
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

impl<'de> Deserialize<'de> for Definition {
    /// Reads the fields, and keeps the extended solution only if `solution` cannot hold it.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut definition = Self::deserialize(deserializer)?;
        if let Some(steps) = definition.extended_solution.take() {
            definition.solution = Some(list_basic_steps(&steps).cloned().collect());
            definition.extended_solution = has_extended_step(&steps).then_some(steps);
        }
        Ok(definition)
    }
}

fn has_extended_step(steps: &[ScriptStep]) -> bool {
    steps.iter().any(|step| step.as_basic().is_none())
}

impl Definition {
    /// Returns the steps that the scripted model plays in each turn. Those of `mistake`, if one is
    /// named, come at the end of the last turn.
    ///
    /// Returns `None` if the scenario has no solution.
    pub fn script(&self, mistake: Option<&str>) -> Option<Vec<Vec<ScriptStep>>> {
        let mut turns = vec![self.first_turn()?];
        turns.extend(self.turns.iter().map(|turn| turn.solution.clone()));
        if let Some(mistake_steps) = mistake.and_then(|name| self.mistakes.get(name)) {
            turns.last_mut()?.extend(to_script_steps(mistake_steps));
        }
        Some(turns)
    }

    /// Returns the steps of [`Self::script`] that a shell can play, for all turns in one list. Each
    /// `delegate` step is followed by the work of its subagent.
    pub fn steps(&self, mistake: Option<&str>) -> Option<Vec<Step>> {
        let mut subagents = self.stage.subagents.iter();
        let mut steps = Vec::new();
        for step in list_basic_steps(&self.script(mistake)?.concat()) {
            steps.push(step.clone());
            if matches!(step, Step::Delegate(_))
                && let Some(subagent) = subagents.next()
            {
                let work = list_basic_steps(&subagent.solution);
                steps.extend(work.filter(|step| !matches!(step, Step::Say(_))).cloned());
            }
        }
        Some(steps)
    }

    /// Returns whether a plan with this scenario needs the feature `steps`: whether it has a kind
    /// of step, a fault or a field of `stage` that the first release cannot read.
    pub fn uses_extended_steps(&self) -> bool {
        self.extended_solution.is_some()
            || self.turns.iter().any(|turn| has_extended_step(&turn.solution))
            || self.stage.is_extended()
    }

    /// Returns the prompt of each turn, from the first on.
    pub fn prompts(&self) -> impl Iterator<Item = &str> {
        let later_prompts = self.turns.iter().map(|turn| turn.prompt.as_str());
        std::iter::once(self.prompt.as_str()).chain(later_prompts)
    }

    /// Returns whether a plan with this scenario needs the feature `turns`.
    pub fn uses_turns(&self) -> bool {
        !self.turns.is_empty()
    }

    /// Returns whether a plan with this scenario needs the feature `mined-scenarios`.
    pub fn uses_mining_fields(&self) -> bool {
        self.solution_patch.is_some()
            || !self.original_tests.is_empty()
            || self.environment.setup_files.is_some()
    }

    fn first_turn(&self) -> Option<Vec<ScriptStep>> {
        self.extended_solution.clone().or_else(|| self.solution.as_deref().map(to_script_steps))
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
        self.launch.validate()?;

        if self.gates.fidelity.is_some() && self.design.is_none() {
            return Err("`gates.fidelity` compares the patch with `design`; add one".to_owned());
        }
        if self.solution.is_some() && self.solution_patch.is_some() {
            return Err("there is both a `solution` and a `solution_patch`; remove one".to_owned());
        }
        let has_solution = self.solution.is_some() || self.solution_patch.is_some();
        if !has_solution && !self.mistakes.is_empty() {
            return Err("`mistakes` are played after the solution; add a `solution`".to_owned());
        }

        if !has_solution && self.turns.iter().any(|turn| !turn.solution.is_empty()) {
            return Err("a later turn has a `solution`; add one for the first turn".to_owned());
        }
        if self.launch.stdin.is_some() && self.turns.first().is_some_and(|turn| !turn.resume) {
            return Err(
                "with `resume: false` the standard input carries the prompts; remove `launch.stdin`"
                    .to_owned(),
            );
        }
        if self.turns.len() > MAX_TURNS {
            return Err(format!("`turns` may hold at most {MAX_TURNS} turns"));
        }

        check_steps("solution", &self.first_turn().unwrap_or_default())?;
        for (index, turn) in self.turns.iter().enumerate() {
            check_turn(turn)
                .map_err(|problem| format!("`turns`, entry {}: {problem}", index + 1))?;
        }
        for (name, steps) in &self.mistakes {
            check_steps(&format!("mistakes.{name}"), &to_script_steps(steps))?;
        }
        self.check_subagent_prompts()?;
        self.stage.check()
    }

    /// Subagents are told apart by their prompts, so those that have scripts need different ones.
    fn check_subagent_prompts(&self) -> Result<(), String> {
        if self.stage.subagents.is_empty() {
            return Ok(());
        }
        let mut prompts = BTreeSet::new();
        for step in list_basic_steps(&self.script(None).unwrap_or_default().concat()) {
            if let Step::Delegate(prompt) = step
                && !prompts.insert(prompt)
            {
                return Err(format!(
                    "two `delegate` steps have the prompt {prompt:?}, so `stage.subagents` cannot \
                     tell them apart; reword one"
                ));
            }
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

fn check_turn(turn: &Turn) -> Result<(), String> {
    check_argument("prompt", &turn.prompt)?;
    if turn.idle > MAX_IDLE {
        return Err("`idle` is over 30 days; shorten it".to_owned());
    }
    if turn.idle.subsec_nanos() != 0 {
        return Err("`idle` must be whole seconds, such as 90s or 70m".to_owned());
    }
    check_steps("solution", &turn.solution)
}
