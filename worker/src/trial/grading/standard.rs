//! This module grades every scenario that is not a Harbor task. It makes sure that the agent can
//! influence the result only through the files that it left in the workspace.

use canarygrid_scenarios::{TreeEntry, WORKSPACE};
use canarygrid_store::{Failure, PATCH};

use super::check::run_check;
use super::completion_gates::check_completion_gates;
use super::patch::take_patch;
use crate::attempt_error::AttemptError;
use crate::sandbox::{Sandbox, SandboxError, UserId};
use crate::trial::agent_result::{AgentEnding, AgentResult};
use crate::trial::outcome::GradedOutcome;
use crate::trial::paths::{AGENT_WRITABLE_FOLDERS, FINAL_MESSAGE_FILE, GRADER_HOME, HIDDEN_TESTS};
use crate::trial::prepare::PreparedTrial;
use crate::trial::record::AttemptRecord;
use crate::trial::saved_work::save_work;

/// Takes the agent's patch, and runs the success check and the completion gates. The guest has
/// already killed every process of the agent.
pub(super) async fn grade(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    agent: AgentResult,
    record: &mut AttemptRecord,
) -> Result<GradedOutcome, AttemptError> {
    for folder in AGENT_WRITABLE_FOLDERS {
        sandbox.empty_folder(folder);
    }
    sandbox.change_owner(WORKSPACE, UserId::GRADER);

    // The patch is stored however the agent ended, because it shows how far the agent got.
    let patch = take_patch(sandbox).await?;
    if let Some(patch) = &patch {
        record.add_file(PATCH, patch.diff.as_slice());
    }

    let outcome_if_check_fails = match agent.ending {
        AgentEnding::Finished { outcome_if_check_fails } => outcome_if_check_fails,
        AgentEnding::Failed(failure) => return Ok(GradedOutcome::Failed(failure)),
        AgentEnding::Interrupted(error) => return Err(error),
    };
    save_work(trial, record, outcome_if_check_fails.as_ref()).await;

    lay_out_for_checks(trial, sandbox, agent.final_message).await?;
    let success_check = &trial.scenario.definition.success;
    let failure = run_check(trial, sandbox, success_check, Failure::CheckFailed, record).await?;
    if let Some(failure) = failure {
        return Ok(outcome_if_check_fails.unwrap_or(GradedOutcome::Failed(failure)));
    }

    match check_completion_gates(trial, sandbox, patch.as_ref(), record).await? {
        Some(failure) => Ok(GradedOutcome::Failed(failure)),
        None => Ok(GradedOutcome::Passed),
    }
}

/// Adds the hidden tests, the agent's last message and a fresh home to the sandbox.
async fn lay_out_for_checks(
    trial: &PreparedTrial<'_>,
    sandbox: &mut Sandbox,
    final_message: String,
) -> Result<(), SandboxError> {
    trial.overlay.remove_added_files(sandbox, &trial.scenario).await?;

    // The links go first, because the guest can recognize them only while the tests are absent.
    sandbox.remove_unsafe_links(WORKSPACE, HIDDEN_TESTS);
    sandbox.write_all(HIDDEN_TESTS, UserId::ROOT, trial.scenario.hidden_tests());

    let message = TreeEntry::File { bytes: final_message.into(), executable: false };
    sandbox.write(FINAL_MESSAGE_FILE, UserId::ROOT, message);
    sandbox.make_folder(GRADER_HOME, UserId::GRADER, 0o700);
    Ok(())
}
