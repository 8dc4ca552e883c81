//! This module builds the scenarios of a check, and reads what one of their trials left behind.

use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_scenarios::{Scenario, ScenarioError};
use canarygrid_store::{Attempt, Outcome, PATCH, STDERR_LOG, STDOUT_LOG, Trial};
use canarygrid_transcript::Trajectory;
use canarygrid_wire::{Lane, Request, WireLog};

use crate::log_tail::join_last_lines;

pub(super) const STEPS_SCENARIO: &str = "check_steps";
pub(super) const TURNS_SCENARIO: &str = "check_turns";
/// These texts reach the model only if the file was read, and only if the command ran.
pub(super) const FILE_TEXT: &str = "draft-7391";
pub(super) const COMMAND_OUTPUT: &str = "7234";
/// The last command fails with this code.
pub(super) const EXIT_CODE: &str = "37";

const QUOTED_LINES: usize = 6;
const MAX_QUOTED_CHARS: usize = 600;

pub(super) fn build_steps_scenario() -> Result<Scenario, ScenarioError> {
    let notes = format!("status {FILE_TEXT}\n");
    Scenario::of(STEPS_SCENARIO, include_str!("steps.yaml"), &[("notes.txt", &notes)])
}

pub(super) fn build_turns_scenario() -> Result<Scenario, ScenarioError> {
    Scenario::of(TURNS_SCENARIO, include_str!("turns.yaml"), &[])
}

/// All that a check looks at in one trial.
pub(super) struct CheckedTrial {
    pub(super) attempt: Attempt,
    pub(super) wire: WireLog,
    /// This is `None` if the harness could not be started.
    pub(super) transcript: Option<Trajectory>,
    pub(super) patch: String,
    /// These are the last lines that the harness printed.
    pub(super) last_output: String,
}

impl CheckedTrial {
    /// Reads the first arm's trial of `scenario`. Returns `None` if the run has none.
    pub(super) fn read(run: &Run, scenario: &str) -> Result<Option<Self>, EvidenceError> {
        let Some(arm) = run.plan.arms.first() else { return Ok(None) };
        let trial = Trial { arm: arm.name.clone(), scenario: scenario.to_owned(), number: 1 };
        let Some(stored) = run.final_attempt(&trial)? else { return Ok(None) };

        // The reason may be on either stream, with only a farewell on the other.
        let mut quotes = Vec::new();
        for log in [STDOUT_LOG, STDERR_LOG] {
            let last_lines = join_last_lines(&stored.text(log)?.unwrap_or_default(), QUOTED_LINES);
            quotes.push(format!("{last_lines:.MAX_QUOTED_CHARS$}"));
        }
        Ok(Some(Self {
            wire: stored.wire().unwrap_or_default(),
            transcript: stored.transcript().ok(),
            patch: stored.text(PATCH)?.unwrap_or_default(),
            last_output: quotes.join(" ").trim().to_owned(),
            attempt: stored.attempt,
        }))
    }

    /// Returns the positions in the wire log of the main conversation's calls.
    pub(super) fn main_calls(&self) -> impl DoubleEndedIterator<Item = usize> {
        let calls = self.wire.calls().iter().enumerate();
        calls.filter(|(_, call)| call.lane == Some(Lane::Main)).map(|(index, _)| index)
    }

    /// Returns the main conversation as the model last saw it.
    pub(super) fn last_request(&self) -> Request {
        self.main_calls().next_back().and_then(|index| self.wire.request(index)).unwrap_or_default()
    }

    /// Returns why the trial did not pass, if it did not.
    pub(super) fn problem(&self) -> Option<&str> {
        let outcome = &self.attempt.outcome;
        (!matches!(outcome, Outcome::Passed)).then(|| outcome.detail())
    }
}
