//! This module asks git, inside the sandbox, what the agent changed in the workspace.

use std::time::Duration;

use canarygrid_scenarios::WORKSPACE;

use crate::sandbox::{Sandbox, SandboxCommand, SandboxError, UserId};
use crate::trial::paths::PRIVATE_REPOSITORY;

/// This script prints each changed path followed by a NUL byte, then one more NUL, and then the
/// diff.
const DIFF_SCRIPT: &str = r"git add --all --ignore-errors
git diff --cached --name-only --no-renames -z HEAD && printf '\0' && git diff --cached --binary HEAD";
const DIFF_TIMEOUT: Duration = Duration::from_mins(2);

/// The changes that an agent made to the workspace.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct AgentPatch {
    pub(super) changed_paths: Vec<String>,
    pub(super) diff: Vec<u8>,
}

/// Returns the agent's patch, or `None` if git could not make one.
///
/// It uses the private copy of the repository, because the agent may have rewritten its own.
pub(super) async fn take_patch(sandbox: &mut Sandbox) -> Result<Option<AgentPatch>, SandboxError> {
    let command = SandboxCommand::shell(UserId::GRADER, WORKSPACE, DIFF_SCRIPT, DIFF_TIMEOUT)
        .with_env([("GIT_DIR", PRIVATE_REPOSITORY), ("GIT_WORK_TREE", WORKSPACE)]);
    let output = sandbox.run(command).await?;
    if !output.succeeded() {
        return Ok(None);
    }
    Ok(parse_script_output(&output.stdout))
}

fn parse_script_output(output: &[u8]) -> Option<AgentPatch> {
    let mut changed_paths = Vec::new();
    let mut rest = output;
    loop {
        let end = rest.iter().position(|&byte| byte == 0)?;
        let path = &rest[..end];
        rest = &rest[end + 1..];

        if path.is_empty() {
            return Some(AgentPatch { changed_paths, diff: rest.to_vec() });
        }
        changed_paths.push(String::from_utf8_lossy(path).into_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_paths_are_separated_from_the_diff() {
        let patch = parse_script_output(b"a.py\0src/b c.py\0\0the diff").unwrap();

        assert_eq!(patch.changed_paths, ["a.py", "src/b c.py"]);
        assert_eq!(patch.diff, b"the diff");
    }

    #[test]
    fn an_unchanged_workspace_has_an_empty_patch() {
        let empty = AgentPatch { changed_paths: Vec::new(), diff: Vec::new() };

        assert_eq!(parse_script_output(b"\0"), Some(empty));
    }

    #[test]
    fn output_that_ends_among_the_paths_is_not_a_patch() {
        assert_eq!(parse_script_output(b"a.py\0"), None);
    }
}
