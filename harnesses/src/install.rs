//! This module defines the `install` section of a manifest, from which a worker builds a bundle.
//!
//! The doc comments on these types are the help that users see in their editor.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// This says where the harness's program comes from. Choose one source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Install {
    /// Installs a Python package from PyPI, together with its own Python. The package's
    /// `site-packages` folder is `{bundle}/packages`.
    Pypi(PypiPackage),
    /// Installs a package from npm, together with its own Node.
    Npm(NpmPackage),
    /// Downloads a tar archive or a single program from a URL.
    Url(Download),
    /// Copies a folder out of a container image.
    Image(ImageFolder),
    /// Copies a folder or a single program from this machine. The path is relative to the manifest.
    Local(PathBuf),
}

impl Install {
    /// Returns whether a package index lists the versions, so that `latest` can be looked up.
    pub fn is_indexed(&self) -> bool {
        matches!(self, Self::Pypi(_) | Self::Npm(_))
    }
}

/// This describes a Python package on PyPI.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PypiPackage {
    /// This is the package's name, without a version.
    pub package: String,
    /// Set this to false for a wheel that only carries a native program. Neither its dependencies
    /// nor Python are then installed.
    #[serde(default = "default_dependencies")]
    pub dependencies: bool,
    /// These packages are installed too. Write each as pip takes it, such as `litellm==1.81.10`.
    #[serde(default)]
    pub with: Vec<String>,
    /// If the harness's version differs from the wheel's, name the file in the wheel that holds it.
    pub version_file: Option<String>,
}

fn default_dependencies() -> bool {
    true
}

/// This describes a package on npm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NpmPackage {
    /// This is the package's name, without a version.
    pub package: String,
}

/// This describes a file to download: a `.tar`, `.tar.gz` or `.tar.xz` archive, or a single
/// program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Download {
    /// This is the file's URL. `{version}` in it stands for the version to install.
    pub url: String,
    /// This maps each version to the SHA-256 checksum of its file. A version that is not listed is
    /// pinned to the file that is first downloaded for it.
    #[serde(default)]
    pub sha256: IndexMap<String, String>,
}

/// This describes a folder in a container image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ImageFolder {
    /// This is the image's name and tag. `{version}` in it stands for the version to install.
    pub name: String,
    /// This is the folder's path in the image. The folder must hold all that the program needs.
    pub folder: String,
}
