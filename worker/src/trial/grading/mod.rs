//! This module is the last stage of an attempt. It grades what the agent left in the sandbox.

mod broken_check;
mod check;
mod completion_gates;
mod grader;
mod harbor;
mod judge;
mod layout;
mod patch;
mod similarity;
mod standard;

pub use broken_check::BROKEN_CHECK;

use super::agent_result::AgentResult;
use super::outcome::GradedOutcome;
use super::prepare::PreparedTrial;
use super::record::AttemptRecord;
use crate::attempt_error::AttemptError;
use crate::sandbox::Sandbox;

/// Grades the agent's work: by Harbor's rules for a Harbor task, and otherwise by canarygrid's own.
pub(super) async fn grade(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    agent: AgentResult,
    record: &mut AttemptRecord,
) -> Result<GradedOutcome, AttemptError> {
    match &trial.scenario.harbor {
        Some(task) => harbor::grade(trial, task, sandbox, agent, record).await,
        None => standard::grade(trial, sandbox, agent, record).await,
    }
}
