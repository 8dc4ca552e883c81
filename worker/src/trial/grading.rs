//! Grades the work so that the agent cannot have influenced the result, other than by that work.

use canarygrid_scenarios::{Entry, WORKSPACE};
use canarygrid_store::{CHECK_LOG, Failure, Outcome, PATCH};

use super::layout::{FINAL_MESSAGE, GRADER_HOME, HIDDEN_TESTS, OUTSIDE_WORKSPACE};
use super::play::Work;
use super::task::Task;
use super::{Record, gates, outcome, regrade, workspace};
use crate::sandbox::{Command, Finished, Sandbox, SandboxError, User};

/// Every process of the agent is dead by now.
pub(super) async fn grade(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
    work: Work,
    record: &mut Record,
) -> Result<Outcome, Outcome> {
    OUTSIDE_WORKSPACE.iter().for_each(|folder| sandbox.empty(folder));
    sandbox.hand_over(WORKSPACE, User::GRADER);
    let patch = workspace::patch(sandbox).await?;
    record.files.extend(patch.as_ref().map(|patch| (PATCH.to_owned(), patch.text.clone())));
    if let Some(outcome) = work.settled {
        return Ok(outcome);
    }

    regrade::save(task, &work, record).await;

    task.overlay.withdraw(sandbox, &task.scenario).await?;
    sandbox.cut_links(WORKSPACE, HIDDEN_TESTS);
    sandbox.put_all(HIDDEN_TESTS, User::ROOT, task.scenario.hidden_tests());
    sandbox.put(
        FINAL_MESSAGE,
        User::ROOT,
        Entry::File { bytes: work.final_message.into(), executable: false },
    );
    sandbox.make_folder(GRADER_HOME, User::GRADER, 0o700);
    let check = run_check(task, sandbox, &task.scenario.definition.success, record).await?;
    match outcome::of_check(&check, Failure::CheckFailed) {
        Some(failure) => Ok(work.excuse.unwrap_or(failure)),
        None => gates::pass_through(task, sandbox, patch.as_ref(), record)
            .await
            .map(|()| Outcome::Passed),
    }
}

/// Runs one of the scenario's commands as the grader, and adds its output to the check's log.
pub(super) async fn run_check(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
    script: &str,
    record: &mut Record,
) -> Result<Finished, SandboxError> {
    let env =
        [("HOME", GRADER_HOME), ("USER", "grader"), ("CANARYGRID_FINAL_MESSAGE", FINAL_MESSAGE)];
    let command =
        Command::script(User::GRADER, WORKSPACE, script, task.scenario.definition.check_timeout);
    let check = sandbox.run(command.with_env(env)).await?;
    record
        .files
        .entry(CHECK_LOG.to_owned())
        .or_default()
        .extend([&check.stdout[..], &check.stderr].concat());
    Ok(check)
}
