//! Where a harness's program comes from.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Install {
    /// A Python package, with a Python of its own. `{bundle}/packages` is its `site-packages`.
    Pypi(PypiPackage),
    /// An npm package, with a Node of its own.
    Npm(NpmPackage),
    /// A tar archive or a single program, by its URL.
    Url(Download),
    /// A folder of a container image.
    Image(ImageFolder),
    /// A folder or a single program, relative to the manifest.
    Local(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PypiPackage {
    pub package: String,
    /// False for a wheel that only carries a native program: it needs no other package, nor Python.
    #[serde(default = "yes")]
    pub dependencies: bool,
    /// Further requirements, such as `litellm==1.81.10`.
    #[serde(default)]
    pub with: Vec<String>,
    /// A file in the wheel that names the harness's version, where that is not the wheel's own.
    pub version_file: Option<String>,
}

fn yes() -> bool {
    true
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NpmPackage {
    pub package: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Download {
    /// May use `{version}`.
    pub url: String,
    /// Checksums by version. A version with none is pinned to what is first downloaded.
    #[serde(default)]
    pub sha256: IndexMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ImageFolder {
    /// May use `{version}`.
    pub name: String,
    pub folder: String,
}

impl Install {
    /// Whether an index lists its versions, so that it has a `latest`.
    pub fn is_indexed(&self) -> bool {
        matches!(self, Self::Pypi(_) | Self::Npm(_))
    }
}
