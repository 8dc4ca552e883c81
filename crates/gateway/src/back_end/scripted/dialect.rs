//! This module holds what the dialects of the scripted back end have in common.
//!
//! A dialect is the way in which a harness expects its model to phrase an action.

use std::iter;

use canarygrid_scenarios::{Scenario, ScriptStep, Step};
use canarygrid_wire::Reply;

use super::call_id::Place;
use super::edited_files::EditedFiles;
use crate::record::SubagentTools;

/// The scripted model says this when the solution gives it nothing else to say.
pub(super) const DEFAULT_MESSAGE: &str = "Done.";

/// This tells a dialect what to play, and from where.
pub(super) struct Cue<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) subagent_tools: &'a SubagentTools,
    /// These are the conversation's steps, with one list for each turn.
    pub(super) turns: &'a [Vec<ScriptStep>],
    /// This is in the current turn. The request may show that the script has come further.
    pub(super) start: Place,
}

impl<'a> Cue<'a> {
    /// Returns the steps of the current turn.
    pub(super) fn steps(&self) -> &'a [ScriptStep] {
        &self.turns[self.start.turn]
    }

    /// Returns the prompt with which `step` starts a subagent, if it does and the prompt is fixed.
    pub(super) fn find_subagent_prompt(&self, step: &'a ScriptStep) -> Option<&'a str> {
        match step {
            ScriptStep::Basic(Step::Delegate(prompt)) => Some(prompt),
            ScriptStep::Call(call) if call.capture.is_empty() => {
                let mut names = iter::once(&call.tool).chain(&call.aliases);
                let argument =
                    names.find_map(|name| self.subagent_tools.find_prompt_argument(name))?;
                call.arguments.get(argument)?.as_str()
            }
            _ => None,
        }
    }

    /// Returns the files as they are before the step of the current turn that has this index.
    pub(super) fn files_before(&self, step: usize) -> EditedFiles<'a> {
        let earlier_turns = self.turns[..self.start.turn].iter().flatten();
        let earlier_steps = earlier_turns.chain(self.steps().iter().take(step));

        let mut files = EditedFiles::new(self.scenario);
        for step in earlier_steps.flat_map(ScriptStep::members).filter_map(ScriptStep::as_basic) {
            files.apply(step);
        }
        files
    }
}

/// This is what a dialect produces for one request. Its steps are indexes into the current turn.
#[derive(Default)]
pub(super) struct PlayedReply {
    pub(super) reply: Reply,
    /// The dialect looked at the steps from this one on.
    pub(super) first_step: usize,
    /// The script continues from this step if the harness compacts the conversation next.
    pub(super) next_step: usize,
    /// The harness has no way to perform these steps, so the reply leaves them out.
    pub(super) skipped_steps: Vec<Place>,
    /// The reply starts a subagent with each of these prompts.
    pub(super) subagent_prompts: Vec<String>,
    /// This is true if no step of the turn is left.
    pub(super) ends_turn: bool,
}

/// Returns whether `command` is the scenario's `test_command`, which the agent is allowed to see.
pub(super) fn is_visible_check(scenario: &Scenario, command: &str) -> bool {
    let test_command = scenario.definition.test_command.as_deref();
    test_command.is_some_and(|test_command| test_command.trim() == command.trim())
}
