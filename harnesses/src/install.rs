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
#[schemars(rename = "Install")]
#[non_exhaustive]
pub enum InstallSource {
    /// Installs a Python package from PyPI, together with its own Python. The package's
    /// `site-packages` folder is `{bundle}/packages`.
    Pypi(PypiPackage),
    /// Installs a package from npm, together with its own Node.
    Npm(NpmPackage),
    /// Installs a package from conda-forge, together with all that it depends on.
    Conda(CondaPackage),
    /// Downloads a tar archive or a single program from a URL.
    Url(Download),
    /// Copies a folder out of a container image.
    Image(ImageFolder),
    /// Copies a folder or a single program from this machine. The path is relative to the manifest.
    Local(PathBuf),
}

/// This is an [`InstallSource`] as a manifest holds it. Programs may match on all its variants, so it
/// cannot gain one, and a package from conda-forge is a `Pypi` with a mark. [`Self::to_source`] tells
/// them apart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "InstallSource", into = "InstallSource")]
#[schemars(with = "InstallSource")]
pub enum Install {
    /// See [`InstallSource::Pypi`].
    Pypi(PypiPackage),
    /// See [`InstallSource::Npm`].
    Npm(NpmPackage),
    /// See [`InstallSource::Url`].
    Url(Download),
    /// See [`InstallSource::Image`].
    Image(ImageFolder),
    /// See [`InstallSource::Local`].
    Local(PathBuf),
}

impl Install {
    /// Returns whether a package index lists the versions, so that `latest` can be looked up.
    pub fn is_indexed(&self) -> bool {
        matches!(self, Self::Pypi(_) | Self::Npm(_))
    }

    /// Returns the source as the manifest's file names it.
    pub fn to_source(&self) -> InstallSource {
        self.clone().into()
    }
}

impl From<InstallSource> for Install {
    fn from(source: InstallSource) -> Self {
        match source {
            InstallSource::Pypi(package) => Self::Pypi(package),
            InstallSource::Npm(package) => Self::Npm(package),
            InstallSource::Conda(CondaPackage { package, with }) => Self::Pypi(PypiPackage {
                package,
                with,
                dependencies: true,
                version_file: None,
                python: None,
                releases: None,
                program_folder: None,
                then_npm: None,
                is_from_conda: true,
            }),
            InstallSource::Url(download) => Self::Url(download),
            InstallSource::Image(folder) => Self::Image(folder),
            InstallSource::Local(path) => Self::Local(path),
        }
    }
}

impl From<Install> for InstallSource {
    fn from(install: Install) -> Self {
        match install {
            Install::Pypi(PypiPackage { is_from_conda: true, package, with, .. }) => {
                Self::Conda(CondaPackage { package, with })
            }
            Install::Pypi(package) => Self::Pypi(package),
            Install::Npm(package) => Self::Npm(package),
            Install::Url(download) => Self::Url(download),
            Install::Image(folder) => Self::Image(folder),
            Install::Local(path) => Self::Local(path),
        }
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
    /// The package runs on this version of Python from conda-forge, such as "3.12". The default is
    /// Debian's 3.11.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<String>,
    /// Only these releases of the package hold the harness. Write them as pip does, as in `>=1,<2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub releases: Option<String>,
    /// This folder of the wheel is added to the `PATH`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program_folder: Option<String>,
    /// The versions of the harness after the last one on PyPI come from this package.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub then_npm: Option<NpmPackage>,
    #[serde(skip)]
    is_from_conda: bool,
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
    /// The package runs on this version of Node from conda-forge, such as "22". The default is
    /// Debian's 18.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

/// This describes a package on conda-forge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CondaPackage {
    /// This is the package's name, without a version.
    pub package: String,
    /// These packages are installed too. Write each as conda takes it, such as `python=3.12`.
    #[serde(default)]
    pub with: Vec<String>,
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
