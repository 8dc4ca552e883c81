//! An arm's own layer of instructions, skills, hooks and settings.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_scenarios::{Entry, Scenario, Tree, WORKSPACE};

use crate::sandbox::{Command, Sandbox, SandboxError, User};

const HOME: &str = "home";
const REMOVE: &str = r#"rm -f -- "$@"; for file; do rmdir -p -- "${file%/*}"; done"#;

pub(super) struct Overlay(pub(super) Arc<Tree>);

impl Overlay {
    pub(super) fn in_home(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.0.below(HOME)
    }

    pub(super) fn in_workspace(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.0.below("").filter(|(path, _)| !path.starts_with(HOME))
    }

    /// Takes the added files away again, or a check for stray files would blame the agent for them.
    pub(super) async fn withdraw(
        &self,
        sandbox: &mut Sandbox,
        scenario: &Scenario,
    ) -> Result<(), SandboxError> {
        let is_added =
            |path: &&Path| scenario.files.file(Path::new("workspace").join(path)).is_none();
        let added: Vec<String> = self
            .in_workspace()
            .map(|(path, _)| path)
            .filter(is_added)
            .map(|path| path.display().to_string())
            .collect();
        if !added.is_empty() {
            sandbox
                .run(
                    Command::script(User::GRADER, WORKSPACE, REMOVE, Duration::from_mins(1))
                        .with_arguments(added),
                )
                .await?;
        }
        Ok(())
    }
}
