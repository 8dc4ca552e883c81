//! This module defines the outcomes that grading can reach. They say something about the agent, so
//! an infrastructure error is not among them.

use canarygrid_store::{Failure, Outcome};

/// The detail of a failure starts with these words if no check could be run on the work.
const UNGRADABLE: &str = "what the agent left cannot be graded";
/// The detail of a failure starts with these words if the agent did not take every turn.
const UNFINISHED: &str = "the agent ended before it had answered turn";
/// The detail of an unsupported trial starts with these words if no work could make it pass.
pub(super) const CANNOT_TAKE_TURNS: &str = "the harness cannot take this scenario's turns";
/// This is why the clock of a static program, or of one that is written in Go, stays where it is.
pub(super) const IGNORES_PRELOAD: &str =
    "its program does not use the system's C library, so its clock cannot be moved for `idle`";

/// The outcome of an attempt that ran to its end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum GradedOutcome {
    /// The work passed the success check and every completion gate.
    Passed,
    /// The agent did not solve the scenario.
    Failed(TrialFailure),
    /// The harness cannot play a scripted step that the result depends on, or cannot take a turn.
    Unsupported { detail: String },
}

/// The reason why the agent failed a trial, and an explanation for the user.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct TrialFailure {
    pub(super) reason: Failure,
    pub(super) detail: String,
}

impl TrialFailure {
    /// Returns a failure with this reason and explanation.
    pub(super) fn new(reason: Failure, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    /// Returns the failure of an agent that made its own grading impossible.
    pub(super) fn ungradable(cause: &str) -> Self {
        Self::new(Failure::CheckFailed, format!("{UNGRADABLE}: {cause}"))
    }

    /// Returns the failure of an agent that did not answer the turn with this number.
    pub(super) fn unfinished(turn: usize, cause: &str) -> Self {
        Self::new(Failure::AgentCrashed, format!("{UNFINISHED} {turn}: {cause}"))
    }

    /// Returns whether a stored failure with this detail stands, whatever a new check would say.
    pub(super) fn is_final(detail: &str) -> bool {
        detail.starts_with(UNGRADABLE) || detail.starts_with(UNFINISHED)
    }
}

impl From<GradedOutcome> for Outcome {
    fn from(outcome: GradedOutcome) -> Self {
        match outcome {
            GradedOutcome::Passed => Self::Passed,
            GradedOutcome::Failed(TrialFailure { reason, detail }) => {
                Self::Failed { reason, detail }
            }
            GradedOutcome::Unsupported { detail } => Self::Unsupported { detail },
        }
    }
}
