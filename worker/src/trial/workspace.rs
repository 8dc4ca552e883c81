//! Lays out the workspace as a repository with one commit, and later takes the agent's patch.

use std::time::Duration;

use canarygrid_scenarios::WORKSPACE;

use super::layout::BASELINE;
use super::task::Task;
use crate::install::PREPARED_WORKSPACE;
use crate::last_lines;
use crate::sandbox::{Command, End, Sandbox, SandboxError, User};

const TIMEOUT: Duration = Duration::from_mins(2);

/// A fixed author and date give the commit one hash in every trial, and harnesses quote that hash.
const COMMIT: &str = r#"set -e
command -v git >/dev/null || exit 0
git init --quiet --template= --initial-branch=main
mkdir .git/info
printf '%s\n' "$LITTER" >.git/info/exclude
git add --all $FORCE
GIT_AUTHOR_DATE=$DATE GIT_COMMITTER_DATE=$DATE git -c user.name=canarygrid -c user.email=canarygrid@localhost \
    -c maintenance.auto=false commit --quiet --allow-empty --message='Initial commit'
cp -R .git/. "$BASELINE""#;

/// The changed paths, each ended by a NUL, then one more NUL and the patch.
const DIFF: &str = r"git add --all --ignore-errors; git diff --cached --name-only --no-renames -z HEAD && printf '\0' && git diff --cached --binary HEAD";

pub(super) struct Patch {
    pub(super) text: Vec<u8>,
    pub(super) paths: Vec<String>,
}

pub(super) async fn lay_out(sandbox: &mut Sandbox, task: &Task<'_>) -> Result<(), SandboxError> {
    sandbox.make_folder(WORKSPACE, User::GRADER, 0o755);
    if task.stage.is_prepared {
        run(
            sandbox,
            Command::script(User::GRADER, WORKSPACE, r#"cp -a "$1/." ."#, TIMEOUT)
                .with_arguments([PREPARED_WORKSPACE]),
        )
        .await?;
    } else {
        sandbox.put_all(WORKSPACE, User::GRADER, task.scenario.workspace());
    }
    sandbox.put_all(WORKSPACE, User::GRADER, task.overlay.in_workspace());
    sandbox.make_folder("/run/canarygrid", User::ROOT, 0o755);
    sandbox.make_folder(BASELINE, User::GRADER, 0o700);
    let litter = format!("__pycache__/\n{}", task.arm.manifest.litter.join("\n"));
    // What set-up commands made, and git is told to ignore, stays out of the commit.
    let force = if task.stage.is_prepared { "" } else { "--force" };
    let env = [
        ("LITTER", litter.as_str()),
        ("BASELINE", BASELINE),
        ("DATE", "2000-01-01T00:00:00Z"),
        ("FORCE", force),
    ];
    run(sandbox, Command::script(User::GRADER, WORKSPACE, COMMIT, TIMEOUT).with_env(env)).await
}

async fn run(sandbox: &mut Sandbox, command: Command) -> Result<(), SandboxError> {
    let finished = sandbox.run(command).await?;
    let failed = || {
        SandboxError::Guest(format!(
            "cannot lay out the workspace: {}",
            last_lines(&finished.stderr, 3)
        ))
    };
    (finished.end == End::Exited(0)).then_some(()).ok_or_else(failed)
}

/// Uses the private copy of the repository, since the agent may have rewritten its own.
pub(super) async fn patch(sandbox: &mut Sandbox) -> Result<Option<Patch>, SandboxError> {
    let env = [("GIT_DIR", BASELINE), ("GIT_WORK_TREE", WORKSPACE)];
    let diffed =
        sandbox.run(Command::script(User::GRADER, WORKSPACE, DIFF, TIMEOUT).with_env(env)).await?;
    let paths: Vec<&[u8]> =
        diffed.stdout.split(|byte| *byte == 0).take_while(|path| !path.is_empty()).collect();
    let text = diffed
        .stdout
        .get(paths.iter().map(|path| path.len() + 1).sum::<usize>() + 1..)
        .filter(|_| diffed.end == End::Exited(0));
    Ok(text.map(|text| Patch {
        text: text.to_vec(),
        paths: paths.iter().map(|path| String::from_utf8_lossy(path).into_owned()).collect(),
    }))
}
