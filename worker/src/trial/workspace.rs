//! Lays out the workspace as a repository with one commit, and later takes the agent's patch.

use std::time::Duration;

use canarygrid_scenarios::{Scenario, WORKSPACE};

use super::layout::BASELINE;
use super::overlay::Overlay;
use crate::last_lines;
use crate::sandbox::{Command, End, Sandbox, SandboxError, User};

const TIMEOUT: Duration = Duration::from_mins(2);

/// A fixed author and date give the commit one hash in every trial, and harnesses quote that hash.
const COMMIT: &str = r#"set -e
git init --quiet --template= --initial-branch=main
mkdir .git/info
printf '%s\n' "$LITTER" >.git/info/exclude
git add --all --force
GIT_AUTHOR_DATE=$DATE GIT_COMMITTER_DATE=$DATE git -c user.name=canarygrid -c user.email=canarygrid@localhost \
    -c maintenance.auto=false commit --quiet --allow-empty --message='Initial commit'
cp -R .git/. "$BASELINE""#;

const DIFF: &str = "git add --all --ignore-errors; exec git diff --cached --binary HEAD";

pub(super) async fn lay_out(
    sandbox: &mut Sandbox,
    scenario: &Scenario,
    overlay: &Overlay,
    litter: &[String],
) -> Result<(), SandboxError> {
    sandbox.make_folder(WORKSPACE, User::Grader, 0o755);
    sandbox.put_all(WORKSPACE, User::Grader, scenario.workspace());
    sandbox.put_all(WORKSPACE, User::Grader, overlay.in_workspace());
    sandbox.make_folder("/run/canarygrid", User::Root, 0o755);
    sandbox.make_folder(BASELINE, User::Grader, 0o700);
    let litter = format!("__pycache__/\n{}", litter.join("\n"));
    let env =
        [("LITTER", litter.as_str()), ("BASELINE", BASELINE), ("DATE", "2000-01-01T00:00:00Z")];
    let committed = sandbox
        .run(Command::script(User::Grader, WORKSPACE, COMMIT, TIMEOUT).with_env(env))
        .await?;
    if committed.end != End::Exited(0) {
        return Err(SandboxError::Guest(format!(
            "cannot commit the workspace: {}",
            last_lines(&committed.stderr, 3)
        )));
    }
    Ok(())
}

/// Uses the private copy of the repository, since the agent may have rewritten its own.
pub(super) async fn patch(sandbox: &mut Sandbox) -> Result<Option<Vec<u8>>, SandboxError> {
    let env = [("GIT_DIR", BASELINE), ("GIT_WORK_TREE", WORKSPACE)];
    let diffed =
        sandbox.run(Command::script(User::Grader, WORKSPACE, DIFF, TIMEOUT).with_env(env)).await?;
    Ok((diffed.end == End::Exited(0)).then_some(diffed.stdout))
}
