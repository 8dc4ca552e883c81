//! Runs the hidden check so that the agent cannot have influenced it, other than by its work.

use canarygrid_scenarios::{Entry, Scenario, WORKSPACE};

use super::layout::{FINAL_MESSAGE, GRADER_HOME, HIDDEN_TESTS, OUTSIDE_WORKSPACE};
use crate::sandbox::{Command, Finished, Sandbox, SandboxError, User};

/// Every process of the agent is dead by now. This removes all else of it but the workspace.
pub(super) fn take_over(sandbox: &Sandbox) {
    OUTSIDE_WORKSPACE.iter().for_each(|folder| sandbox.empty(folder));
    sandbox.hand_over(WORKSPACE, User::Grader);
}

pub(super) async fn check(
    sandbox: &mut Sandbox,
    scenario: &Scenario,
    final_message: &str,
) -> Result<Finished, SandboxError> {
    sandbox.cut_links(WORKSPACE, HIDDEN_TESTS);
    sandbox.put_all(HIDDEN_TESTS, User::Root, scenario.hidden_tests());
    sandbox.put(
        FINAL_MESSAGE,
        User::Root,
        Entry::File { bytes: final_message.into(), executable: false },
    );
    sandbox.make_folder(GRADER_HOME, User::Grader, 0o700);
    let task = &scenario.definition;
    let env =
        [("HOME", GRADER_HOME), ("USER", "grader"), ("CANARYGRID_FINAL_MESSAGE", FINAL_MESSAGE)];
    sandbox
        .run(
            Command::script(User::Grader, WORKSPACE, &task.success, task.check_timeout)
                .with_env(env),
        )
        .await
}
