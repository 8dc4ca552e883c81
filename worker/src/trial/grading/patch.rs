//! This module takes over the sandbox from the agent, and finds out what it changed.

use canarygrid_scenarios::WORKSPACE;

use crate::sandbox::{
    CommandEnd, CommandOutput, LIST_CHANGES, PRINT_PATCH, Sandbox, SandboxError, UserId,
};
use crate::trial::paths::{AGENT_WRITABLE_FOLDERS, PRIVATE_REPOSITORY};
use crate::trial::snapshot::{build_snapshot_command, lacks_git};

const MAX_PATCH_MIB: u32 = 128;
const MAX_PATCH_BYTES: u32 = MAX_PATCH_MIB * 1024 * 1024;

/// The changes that an agent made to the workspace.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct AgentPatch {
    pub(super) changed_paths: Vec<String>,
    /// A diff is whole or it is absent, because part of one would be graded as if it were all.
    pub(super) diff: Result<Vec<u8>, DiffTooLarge>,
}

/// The agent changed more than a patch can hold.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the patch is over {MAX_PATCH_MIB} MiB, or too large for the sandbox's memory")]
pub(super) struct DiffTooLarge;

/// Removes all that the agent left outside the workspace, and returns its patch. Returns `None` if
/// the image has no git.
///
/// The same steps worked before the agent ran, so a [`SandboxError::Guest`] is the agent's doing.
pub(super) async fn take_patch(sandbox: &mut Sandbox) -> Result<Option<AgentPatch>, SandboxError> {
    for folder in AGENT_WRITABLE_FOLDERS {
        sandbox.empty_folder(folder);
    }
    sandbox.change_owner(WORKSPACE, UserId::GRADER);

    let listing = sandbox.run(build_snapshot_command(LIST_CHANGES)).await?;
    if lacks_git(&listing) {
        return Ok(None);
    }
    let changed_paths = read_changed_paths(&listing).map_err(SandboxError::Guest)?;

    let mut diff = Ok(Vec::new());
    if !changed_paths.is_empty() {
        let command = build_snapshot_command(PRINT_PATCH).with_output_limit(MAX_PATCH_BYTES);
        let output = sandbox.run(command).await?;
        let is_whole = output.succeeded() && output.stdout.len() <= MAX_PATCH_BYTES as usize;
        diff = if is_whole { Ok(output.stdout) } else { Err(DiffTooLarge) };
    }

    // The snapshots are held in memory, which the checks may need.
    sandbox.empty_folder(PRIVATE_REPOSITORY);
    Ok(Some(AgentPatch { changed_paths, diff }))
}

/// Reads the paths that the guest printed, with a NUL byte after each, or says why there are none.
fn read_changed_paths(listing: &CommandOutput) -> Result<Vec<String>, String> {
    match &listing.end {
        CommandEnd::Exited(0) => {}
        CommandEnd::TimedOut => return Err("reading the workspace takes too long".to_owned()),
        CommandEnd::OutOfMemory => return Err("its files fill the sandbox's memory".to_owned()),
        CommandEnd::FailedToStart(cause) => return Err(cause.clone()),
        CommandEnd::Exited(_) | CommandEnd::Signalled(_) => return Err(listing.last_line()),
    }
    // Output that reaches the limit is cut, and ends with a note.
    if listing.stdout.last().is_some_and(|&byte| byte != 0) {
        return Err("it changed too many files to list".to_owned());
    }
    Ok(String::from_utf8_lossy(&listing.stdout).split_terminator('\0').map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::test_support::output;

    fn read(stdout: &str) -> Result<Vec<String>, String> {
        let listing = CommandOutput { stdout: stdout.into(), ..output(CommandEnd::Exited(0), "") };
        read_changed_paths(&listing)
    }

    #[test]
    fn each_path_ends_with_a_nul_byte() {
        assert_eq!(read("a.py\0src/b\nc.py\0").unwrap(), ["a.py", "src/b\nc.py"]);
        assert_eq!(read(""), Ok(Vec::new()));
    }

    #[test]
    fn a_list_that_was_cut_is_not_used() {
        let cut = read("a.py\0\n[canarygrid dropped 9 more bytes]\n");

        assert_eq!(cut.unwrap_err(), "it changed too many files to list");
    }
}
