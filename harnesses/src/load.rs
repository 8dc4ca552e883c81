//! This module reads a manifest from YAML, and validates it before anything else can use it.

use std::path::{Path, PathBuf};

use canarygrid_scenarios::{YamlError, parse_yaml, read_yaml};

use crate::{Manifest, validate};

/// This says why a manifest could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    /// The file has the right fields, but one of their values cannot be used.
    #[error("{path}: {problem}")]
    Invalid {
        /// This is the manifest's file, or the name of a built-in harness.
        path: PathBuf,
        /// This says what is wrong and how to correct it.
        problem: String,
    },
    /// The file cannot be read, or is not YAML with the fields of a manifest.
    #[error(transparent)]
    Yaml(#[from] YamlError),
}

impl Manifest {
    /// Reads and validates the manifest in the file at `path`.
    pub fn load(path: &Path) -> Result<Self, ManifestError> {
        let manifest = read_yaml(path)?;
        require_valid(manifest, path)
    }

    /// Parses and validates the manifest in `text`. `path` is used only in error messages.
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, ManifestError> {
        let manifest = parse_yaml(path, text.as_bytes())?;
        require_valid(manifest, path)
    }
}

fn require_valid(manifest: Manifest, path: &Path) -> Result<Manifest, ManifestError> {
    let refuse = |problem| ManifestError::Invalid { path: path.to_owned(), problem };
    if !manifest.arm_launch.is_empty() {
        let problem =
            "`arm_launch` belongs to a plan; give the arm `args` and `env` in the settings";
        return Err(refuse(problem.to_owned()));
    }
    validate(&manifest).map_err(refuse)?;
    Ok(manifest)
}
