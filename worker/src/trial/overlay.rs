//! This module handles an arm's overlay: a user's own instructions, skills, hooks and settings,
//! which are added to the agent's home and workspace.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_scenarios::{Scenario, Tree, TreeEntry, WORKSPACE};

use crate::sandbox::{Sandbox, SandboxCommand, SandboxError, UserId};

/// An overlay's files in this folder go to the agent's home. All others go to the workspace.
const HOME_FOLDER: &str = "home";

/// This script removes the files that are its arguments, and any folders that are then empty.
const REMOVE_SCRIPT: &str = r#"rm -f -- "$@"; for file; do rmdir -p -- "${file%/*}"; done"#;
const REMOVE_TIMEOUT: Duration = Duration::from_mins(1);

/// The files of an arm's overlay.
pub(super) struct OverlayFiles {
    files: Arc<Tree>,
}

impl OverlayFiles {
    /// Returns the overlay that consists of `files`.
    pub(super) fn new(files: Arc<Tree>) -> Self {
        Self { files }
    }

    /// Returns the entries for the agent's home, by their paths in it.
    pub(super) fn home_entries(&self) -> impl Iterator<Item = (&Path, &TreeEntry)> {
        self.files.below(HOME_FOLDER)
    }

    /// Returns the entries for the workspace, by their paths in it.
    pub(super) fn workspace_entries(&self) -> impl Iterator<Item = (&Path, &TreeEntry)> {
        self.files.below("").filter(|(path, _)| !path.starts_with(HOME_FOLDER))
    }

    /// Removes the files that the overlay added to the workspace. Otherwise a success check that
    /// looks for stray files would blame the agent for them.
    pub(super) async fn remove_added_files(
        &self,
        sandbox: &mut Sandbox,
        scenario: &Scenario,
    ) -> Result<(), SandboxError> {
        let mut added_paths = Vec::new();
        for (path, _) in self.workspace_entries() {
            if scenario.files.file(Path::new("workspace").join(path)).is_none() {
                added_paths.push(path.display().to_string());
            }
        }
        if added_paths.is_empty() {
            return Ok(());
        }

        let command =
            SandboxCommand::shell(UserId::GRADER, WORKSPACE, REMOVE_SCRIPT, REMOVE_TIMEOUT);
        sandbox.run(command.with_arguments(added_paths)).await?;
        Ok(())
    }
}
