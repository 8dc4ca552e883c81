//! This module builds the commands with which the guest program takes snapshots of the workspace,
//! and compares them. `worker/guest/changes.rs` carries them out.

use std::time::Duration;

use canarygrid_scenarios::WORKSPACE;

use super::paths::PRIVATE_REPOSITORY;
use crate::sandbox::{
    CommandEnd, CommandOutput, GUEST_FOLDER, NO_GIT_EXIT_CODE, SandboxCommand, UserId,
};

const SNAPSHOT_TIMEOUT: Duration = Duration::from_mins(5);

/// Returns the guest's command with this name. It runs as root, so that the agent cannot hide a
/// file by making it unreadable.
pub(super) fn build_snapshot_command(name: &str) -> SandboxCommand {
    let program = format!("{GUEST_FOLDER}/guest");
    SandboxCommand::new(UserId::ROOT, "/", vec![program], SNAPSHOT_TIMEOUT).with_arguments([
        name,
        WORKSPACE,
        PRIVATE_REPOSITORY,
    ])
}

/// Returns whether the command took no snapshot because the image has no git.
pub(super) fn lacks_git(output: &CommandOutput) -> bool {
    output.end == CommandEnd::Exited(NO_GIT_EXIT_CODE.into())
}
