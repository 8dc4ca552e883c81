//! This module reads a project as it is at a git revision, for an arm such as `git:origin/main:pinned`.
//!
//! In a pull request, the working copy has only the proposed settings, instructions and hooks. The
//! ones that they replace are on the base branch.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::error::ArmError;
use crate::settings::Settings;

const PREFIX: &str = "git:";
/// An entry of git's index with this mode is a submodule.
pub(crate) const SUBMODULE_MODE: &str = "160000";

/// Splits `git:REVISION:ARM`. The name of a branch or a tag never holds a colon.
pub(super) fn split_revision(description: &str) -> Option<(&str, &str)> {
    description.strip_prefix(PREFIX)?.split_once(':')
}

/// A temporary copy of a repository's files at one revision.
pub(super) struct Checkout {
    /// These are the settings at that revision.
    pub(super) settings: Settings,
    /// This folder of the copy stands for the working directory.
    pub(super) working_folder: PathBuf,
    root: PathBuf,
    repository: PathBuf,
    /// These folders of the copy are empty, because their files are in other repositories.
    submodules: Vec<PathBuf>,
    _folder: TempDir,
}

impl Checkout {
    /// Copies the repository that holds the `current` settings. The error is a message for the user.
    ///
    /// All of it is copied, because an overlay may link to files anywhere in it.
    pub(super) fn of(revision: &str, current: &Settings) -> Result<Self, String> {
        let resolve = |path: &Path| {
            Path::new(".").join(path).canonicalize().map_err(|error| error.to_string())
        };
        let settings_folder = resolve(current.folder())?;
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let (root, index) = (resolve(folder.path())?.join("files"), folder.path().join("index"));

        let repository = run_git(&settings_folder, &index, &["rev-parse", "--show-toplevel"])?;
        let repository = Path::new(&repository);
        let wanted = format!("{revision}^{{tree}}");
        let tree =
            run_git(repository, &index, &["rev-parse", "--verify", "--end-of-options", &wanted])
                .map_err(
                    |_| "git does not know that revision; fetch it, as a shallow clone has not",
                )?;
        // A sparse working copy must not make the copy sparse too.
        run_git(repository, &index, &["-c", "core.sparseCheckout=false", "read-tree", &tree])?;
        let prefix = format!("--prefix={}/", root.display());
        run_git(repository, &index, &["checkout-index", "--all", &prefix])?;

        let in_copy = |path: &Path| root.join(path.strip_prefix(repository).unwrap_or(path));
        let path = in_copy(&settings_folder).join(current.path().file_name().unwrap_or_default());
        let settings = if path.exists() {
            Settings::load(Some(&path)).map_err(|error| hide_root(&error.to_string(), &root))?
        } else {
            Settings::default()
        };
        let working_folder = in_copy(&resolve(Path::new(""))?);

        let entries = run_git(repository, &index, &["ls-files", "--stage", "-z"])?;
        let submodules = entries.split('\0').filter(|entry| entry.starts_with(SUBMODULE_MODE));
        let submodules =
            submodules.filter_map(|entry| Some(root.join(entry.split_once('\t')?.1))).collect();
        let repository = repository.to_owned();
        Ok(Self { settings, working_folder, root, repository, submodules, _folder: folder })
    }

    /// Checks that `path` holds what the revision has. Otherwise a change would be compared with
    /// itself or with nothing, and pass.
    pub(super) fn check_path(&self, path: &Path) -> Result<(), ArmError> {
        let Ok(real) = path.canonicalize() else { return Ok(()) };
        let problem = if real.starts_with(&self.repository) && !real.starts_with(&self.root) {
            "leads to the working copy; write a relative path, from inside the repository"
        } else if self.submodules.iter().any(|submodule| submodule.starts_with(&real)) {
            "has a submodule, which is not copied; check that revision out, and list it as an arm"
        } else {
            return Ok(());
        };
        Err(ArmError::NotInRevision { path: path.to_owned(), problem })
    }

    /// Returns `message` with each path in the copy written as a path in the repository.
    pub(super) fn shorten_paths(&self, message: &str) -> String {
        hide_root(message, &self.root)
    }
}

fn hide_root(message: &str, root: &Path) -> String {
    message.replace(&format!("{}/", root.display()), "")
}

/// Runs git with an index of our own, so that the user's stays as it is. Returns its output.
fn run_git(folder: &Path, index: &Path, arguments: &[&str]) -> Result<String, String> {
    let output = Command::new("git")
        .current_dir(folder)
        .env("GIT_INDEX_FILE", index)
        .args(arguments)
        .output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim_end().to_owned());
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}

#[cfg(test)]
mod tests {
    use canarygrid_wire::Mode;

    use super::*;
    use crate::arms::ArmChooser;
    use crate::test_support::{Project, assert_bad_input};

    #[test]
    fn an_arm_at_a_revision_has_that_revisions_files_or_is_refused() {
        let project = Project::new();
        let absolute = project.write("own/rules", "old").with_file_name("");
        let settings = project.settings(&format!(
            "arms: {{a: {{harness: nop, overlay: own}}, b: {{harness: nop, overlay: {absolute:?}}}, \
             c: {{harness: nop, overlay: shared}}}}"
        ));
        let index = project.path().join(".git/index");
        let git = |arguments: &str| {
            run_git(project.path(), &index, &arguments.split(' ').collect::<Vec<_>>()).unwrap()
        };
        git("init");
        git("add --all");
        git(&format!(
            "update-index --add --cacheinfo {SUBMODULE_MODE},{},shared/hooks",
            "1".repeat(40)
        ));
        let tree = git("write-tree");
        project.write("own/rules", "new");

        let choose =
            |arm| ArmChooser::new(&settings, Mode::Scripted).choose(&format!("git:{tree}:{arm}"));
        assert_eq!(choose("a").unwrap().overlay.unwrap().file("rules").unwrap(), b"old");
        assert_bad_input(choose("b"), "leads to the working copy");
        assert_bad_input(choose("c"), ": shared has a submodule");
    }
}
