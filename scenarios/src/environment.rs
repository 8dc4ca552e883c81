//! This module defines a scenario's `environment`, for tasks that need more than the base image.
//!
//! It also fetches the git repository that an environment names. The doc comments on these types
//! are the help that users see in their editor.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Tree, TreeError};

/// A full commit hash has this many hexadecimal digits, for SHA-1 and for SHA-256.
const FULL_HASH_LENGTHS: [usize; 2] = [40, 64];

/// The environment says which image the scenario runs in, and how its workspace is prepared.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Environment {
    /// The sandbox starts from this container image. Without it, the scenario's
    /// `environment/Dockerfile` is built if there is one, and otherwise the base image is used.
    pub image: Option<String>,
    /// The workspace starts with the files of this repository, without their history. The files in
    /// the scenario's `workspace/` folder are copied over them.
    pub git: Option<Repository>,
    /// These shell commands prepare the image, for example by installing dependencies. They run
    /// once, as root, in the workspace and with network access.
    pub setup: Vec<String>,
}

/// This names one commit of a git repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repository {
    /// This is the repository's URL, or its path relative to the scenario's folder.
    pub url: String,
    /// This is the commit's full hash. A branch or a tag is not accepted, because it could move.
    pub commit: String,
}

/// This says why the files of a [`Repository`] could not be fetched.
#[derive(Debug, thiserror::Error)]
pub(crate) enum GitFetchError {
    #[error("`environment.git.commit` is {0:?}; give the full hash, from `git rev-parse`")]
    NotAFullHash(String),
    #[error(transparent)]
    TemporaryFolder(io::Error),
    #[error("`environment.git` needs git on this machine: {0}")]
    GitMissing(io::Error),
    #[error("cannot fetch `environment.git`: {stderr}")]
    GitFailed { stderr: String },
    #[error(transparent)]
    Checkout(#[from] TreeError),
}

impl Repository {
    /// Fetches the files of the commit.
    ///
    /// This runs the user's own git, which has their credentials, so no sandbox ever sees those.
    pub(crate) fn fetch_files(&self, scenario_folder: &Path) -> Result<Tree, GitFetchError> {
        if !is_full_hash(&self.commit) {
            return Err(GitFetchError::NotAFullHash(self.commit.clone()));
        }

        let local_path = scenario_folder.join(&self.url).canonicalize();
        let source = local_path.unwrap_or_else(|_| PathBuf::from(&self.url));
        let source = source.to_string_lossy();

        let temporary_folder = tempfile::tempdir().map_err(GitFetchError::TemporaryFolder)?;
        let checkout = temporary_folder.path();
        run_git(checkout, &["init", "--quiet", "--template="])?;
        run_git(checkout, &["fetch", "--quiet", "--depth=1", "--", &source, &self.commit])?;
        run_git(checkout, &["checkout", "--quiet", "FETCH_HEAD"])?;
        Ok(Tree::read(checkout)?)
    }
}

fn is_full_hash(commit: &str) -> bool {
    FULL_HASH_LENGTHS.contains(&commit.len()) && commit.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Runs git on the repository in `checkout`, even if the environment points git at another one.
fn run_git(checkout: &Path, arguments: &[&str]) -> Result<(), GitFetchError> {
    let output = Command::new("git")
        .args(["-c", "core.autocrlf=false", "--git-dir=.git", "--work-tree=."])
        .args(arguments)
        .current_dir(checkout)
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::null())
        .output()
        .map_err(GitFetchError::GitMissing)?;

    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr).trim().to_owned();
        return Err(GitFetchError::GitFailed { stderr });
    }
    Ok(())
}
