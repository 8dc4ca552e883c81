//! This module orders versions by the rules of the index that lists them.
//!
//! The rules disagree: `1.0-0` comes before `1.0` on npm, and after it on PyPI.

/// These are the rules by which versions are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum VersionRules {
    /// PyPI has these, and conda-forge's versions nearly always follow them too.
    Python,
    /// npm has these.
    Semantic,
}

/// Only versions that were read by the same rules are in a meaningful order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Version {
    Python(pep440_rs::Version),
    Semantic(semver::Version),
}

impl VersionRules {
    pub(super) fn parse(self, text: &str) -> Option<Version> {
        match self {
            Self::Python => text.parse().ok().map(Version::Python),
            Self::Semantic => text.parse().ok().map(Version::Semantic),
        }
    }
}

impl Version {
    pub(super) fn is_prerelease(&self) -> bool {
        match self {
            Self::Python(version) => version.any_prerelease(),
            Self::Semantic(version) => !version.pre.is_empty(),
        }
    }
}
