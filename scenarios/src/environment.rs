//! What a scenario runs in, when the base image and its own `workspace/` are not enough.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Tree;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Environment {
    /// An image to start from. Without one, `environment/Dockerfile` if there is one, else the base image.
    pub image: Option<String>,
    /// A repository whose files, with no history, go under those of `workspace/`.
    pub git: Option<Repository>,
    /// Shell commands that run once, as root, in the workspace, with the network.
    pub setup: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repository {
    /// A URL, or a path relative to the scenario.
    pub url: String,
    /// In full, since a branch or tag could move.
    pub commit: String,
}

impl Repository {
    /// Uses the user's own git, which has their credentials. No sandbox ever sees those.
    pub(crate) fn files(&self, scenario_folder: &Path) -> Result<Tree, String> {
        let Self { url, commit } = self;
        if !matches!(commit.len(), 40 | 64)
            || !commit.bytes().all(|digit| digit.is_ascii_hexdigit())
        {
            return Err(format!(
                "`environment.git.commit` is {commit:?}; give the full hash, from `git rev-parse`"
            ));
        }
        let source =
            scenario_folder.join(url).canonicalize().unwrap_or_else(|_| PathBuf::from(url));
        let checkout = tempfile::tempdir().map_err(|error| error.to_string())?;
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.args(["-c", "core.autocrlf=false", "--git-dir=.git", "--work-tree=."])
                .args(arguments);
            let output = git
                .current_dir(&checkout)
                .env_remove("GIT_INDEX_FILE")
                .stdin(Stdio::null())
                .output();
            let output = output
                .map_err(|error| format!("`environment.git` needs git on this machine: {error}"))?;
            let complaint = || {
                format!(
                    "cannot fetch `environment.git`: {}",
                    String::from_utf8_lossy(&output.stderr).trim()
                )
            };
            output.status.success().then_some(()).ok_or_else(complaint)
        };
        git(&["init", "--quiet", "--template="])?;
        git(&["fetch", "--quiet", "--depth=1", "--", &source.to_string_lossy(), commit])?;
        git(&["checkout", "--quiet", "FETCH_HEAD"])?;
        Tree::read(checkout.path()).map_err(|error| error.to_string())
    }
}
