//! This module decides which processes of a harness take which of a scenario's turns.

use std::time::Duration;

use canarygrid_harnesses::{Manifest, Placeholder, SameProcessTurns};
use canarygrid_scenarios::Definition;

use super::command_line::TurnArguments;

/// One prompt, and the time that seems to pass before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct PlannedTurn<'a> {
    pub(super) prompt: &'a str,
    pub(super) idle: Duration,
}

/// One start of the harness.
pub(super) struct PlannedProcess<'a> {
    pub(super) first_turn: PlannedTurn<'a>,
    pub(super) later_turns: Vec<PlannedTurn<'a>>,
    pub(super) arguments: TurnArguments<'a>,
    /// If this is set, the process reads all of its prompts on its standard input.
    pub(super) input: Option<&'a SameProcessTurns>,
}

impl<'a> PlannedProcess<'a> {
    fn new(first_turn: PlannedTurn<'a>, added: &'a [String]) -> Self {
        let added = added.iter().map(String::as_str).collect();
        let arguments = TurnArguments { added, left_out: &[] };
        Self { first_turn, later_turns: Vec::new(), arguments, input: None }
    }

    /// Returns the turns that the process takes, in order.
    pub(super) fn turns(&self) -> impl Iterator<Item = &PlannedTurn<'a>> {
        std::iter::once(&self.first_turn).chain(&self.later_turns)
    }

    fn add_turn(&mut self, turn: PlannedTurn<'a>, input: &'a SameProcessTurns) {
        if self.input.replace(input).is_none() {
            // The arguments that resume a conversation stay last, because they may be a subcommand.
            self.arguments.added.splice(..0, input.args.iter().map(String::as_str));
            self.arguments.left_out = &input.without_args;
        }
        self.later_turns.push(turn);
    }
}

/// Returns the processes to start one after another, or says why the harness cannot take the turns.
pub(super) fn plan_processes<'a>(
    definition: &'a Definition,
    manifest: &'a Manifest,
) -> Result<Vec<PlannedProcess<'a>>, String> {
    let first_turn = PlannedTurn { prompt: &definition.prompt, idle: Duration::ZERO };
    let mut current = PlannedProcess::new(first_turn, &[]);

    // The oracle's script holds the steps of every turn, and `nop` is never told of any.
    let takes_no_prompt = !manifest.calls_a_model() && !manifest.uses(Placeholder::Prompt);
    if takes_no_prompt && !manifest.bypasses_gateway && manifest.turns.is_empty() {
        return Ok(vec![current]);
    }

    let mut processes = Vec::new();
    for turn in &definition.turns {
        let planned = PlannedTurn { prompt: &turn.prompt, idle: turn.idle };
        if turn.resume {
            let Some(resume) = &manifest.turns.resume else {
                return Err("its manifest has no `turns.resume`".to_owned());
            };
            let next = PlannedProcess::new(planned, &resume.args);
            processes.push(std::mem::replace(&mut current, next));
        } else {
            let Some(input) = &manifest.turns.same_process else {
                return Err("its manifest has no `turns.same_process`".to_owned());
            };
            current.add_turn(planned, input);
        }
    }
    processes.push(current);
    Ok(processes)
}

#[cfg(test)]
mod tests {
    use canarygrid_harnesses::builtin;
    use serde_json::{Value, json};

    use super::*;

    /// Returns the prompts and the added arguments of each process.
    fn plan(harness: &str, resumes: &[bool]) -> Result<Vec<String>, String> {
        let turns: Vec<Value> = (2..)
            .zip(resumes)
            .map(|(number, resume)| json!({"prompt": number.to_string(), "resume": resume}))
            .collect();
        let definition = json!({"prompt": "1", "success": "true", "turns": turns});
        let definition: Definition = serde_json::from_value(definition).unwrap();
        let manifest = builtin(harness).unwrap().unwrap();

        let describe = |process: &PlannedProcess<'_>| {
            let prompts = process.turns().map(|turn| turn.prompt);
            prompts.chain(process.arguments.added.iter().copied()).collect::<Vec<_>>().join(" ")
        };
        Ok(plan_processes(&definition, &manifest)?.iter().map(describe).collect())
    }

    #[test]
    fn each_resumed_turn_starts_a_process_which_takes_the_turns_that_follow_it() {
        let processes = plan("claude-code", &[true, true, false, false]).unwrap();

        assert_eq!(processes, ["1", "2 --continue", "3 4 5 --input-format=stream-json --continue"]);
    }

    #[test]
    fn a_way_that_the_manifest_lacks_is_named() {
        assert!(plan("codex", &[true, false]).unwrap_err().contains("`turns.same_process`"));
        assert!(plan("cursor", &[true]).unwrap_err().contains("`turns.resume`"));
        assert_eq!(plan("cursor", &[]).unwrap(), ["1"]);
    }

    #[test]
    fn a_harness_that_takes_no_prompt_runs_once() {
        for harness in ["oracle", "nop"] {
            assert_eq!(plan(harness, &[true, false]).unwrap(), ["1"]);
        }
    }
}
