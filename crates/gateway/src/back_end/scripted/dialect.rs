//! This module holds what the dialects of the scripted back end have in common.
//!
//! A dialect is the way in which a harness expects its model to phrase an action.

use canarygrid_scenarios::Scenario;
use canarygrid_wire::Reply;

/// The scripted model says this when the solution gives it nothing else to say.
pub(super) const DEFAULT_MESSAGE: &str = "Done.";

/// This is what a dialect produces for one request. Its steps are indexes into the solution.
pub(super) struct PlayedReply {
    pub(super) reply: Reply,
    /// The harness has no way to perform these steps, so the reply leaves them out.
    pub(super) skipped_steps: Vec<usize>,
    /// The script continues from this step if the harness compacts the conversation next.
    pub(super) next_step: usize,
}

/// Returns whether `command` is the scenario's `test_command`, which the agent is allowed to see.
pub(super) fn is_visible_check(scenario: &Scenario, command: &str) -> bool {
    let test_command = scenario.definition.test_command.as_deref();
    test_command.is_some_and(|test_command| test_command.trim() == command.trim())
}
