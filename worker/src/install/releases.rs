//! This module finds out which release of a package contains which version of a harness.

use canarygrid_harnesses::Install;
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use pep440_rs::Version;
use reqwest::Client;
use tokio::sync::OnceCell;

use super::error::InstallError;
use super::index::{self, PackageRelease};
use super::{http, wheel};

/// If a version does not exist, this many releases on each side of it are suggested.
const SUGGESTIONS_PER_SIDE: usize = 3;
const PARALLEL_LOOKUPS: usize = 8;

/// The releases of the package that contains a harness. Positions count from 0, oldest first.
///
/// A wheel may contain a harness that has a version of its own, which rises with the wheel's
/// version. It is read from inside the wheel, and only for the releases that a search visits.
pub struct Releases {
    harness: String,
    package: String,
    /// If the harness has a version of its own, this file inside each wheel holds it.
    version_file: Option<String>,
    client: Client,
    releases: Vec<HarnessRelease>,
}

/// A release of the package, and the harness's own version in it once that has been read.
struct HarnessRelease {
    package: PackageRelease,
    harness_version: OnceCell<Option<Version>>,
}

impl Releases {
    /// Fetches the list of releases from the package index that `source` names.
    pub async fn of(harness: &str, source: &Install) -> Result<Self, InstallError> {
        let client = http::build_client()?;
        let mut version_file = None;
        let (package, found) = match source {
            Install::Pypi(pypi) => {
                version_file.clone_from(&pypi.version_file);
                let package = index::normalize_pypi_name(&pypi.package);
                let wheels_only = version_file.is_some();
                let found = index::fetch_pypi_releases(&client, &package, wheels_only).await?;
                (package, found)
            }
            Install::Npm(npm) => {
                (npm.package.clone(), index::fetch_npm_releases(&client, &npm.package).await?)
            }
            _ => return Err(InstallError::UnknownPackage(harness.to_owned())),
        };
        if found.is_empty() {
            return Err(InstallError::UnknownPackage(package));
        }

        let releases = found
            .into_iter()
            .map(|package| HarnessRelease { package, harness_version: OnceCell::new() })
            .collect();
        Ok(Self { harness: harness.to_owned(), package, version_file, client, releases })
    }

    /// Returns the number of releases.
    pub fn count(&self) -> usize {
        self.releases.len()
    }

    /// Returns the harness's version in the release at `position`, or `None` if that release
    /// contains no harness.
    pub async fn version(&self, position: usize) -> Result<Option<String>, InstallError> {
        let Some(version) = self.harness_version(position).await? else {
            return Ok(None);
        };
        if self.version_file.is_some() {
            Ok(Some(version.to_string()))
        } else {
            Ok(Some(self.package_version(position).to_owned()))
        }
    }

    /// Returns the position of the first release that contains `version`, and that version as the
    /// index spells it. The version may be `latest`.
    pub async fn find(&self, version: &str) -> Result<(usize, String), InstallError> {
        if version == "latest" {
            return self.find_latest().await;
        }
        let Ok(wanted) = version.parse::<Version>() else {
            return Err(self.build_unknown_version_error(version, self.count()).await);
        };

        let position = self.find_first_at_least(&wanted).await?;
        if self.harness_version(position).await? != Some(&wanted) {
            return Err(self.build_unknown_version_error(version, position).await);
        }
        Ok((position, self.version(position).await?.unwrap_or_default()))
    }

    /// Returns the versions of the harness from `first` to `last`, each once and oldest first. It
    /// leaves out the prereleases between them, and is empty if `last` is the older one.
    pub async fn list_between(&self, first: &str, last: &str) -> Result<Vec<String>, InstallError> {
        let ends = [self.find(first).await?.0, self.find(last).await?.0];
        let is_wanted = |position: &usize| {
            ends.contains(position) || !self.releases[*position].package.version.any_prerelease()
        };
        let lookups = stream::iter((ends[0]..=ends[1]).filter(is_wanted))
            .map(|position| self.version(position));
        let found: Vec<Option<String>> = lookups.buffered(PARALLEL_LOOKUPS).try_collect().await?;

        // A release of a package may carry no harness, or the same one as the release before it.
        let mut versions: Vec<String> = found.into_iter().flatten().collect();
        versions.dedup();
        Ok(versions)
    }

    /// Returns the package's own version at `position`, as the index spells it.
    pub(super) fn package_version(&self, position: usize) -> &str {
        &self.releases[position].package.version_text
    }

    /// Finds the newest release that contains the harness and is not a prerelease.
    async fn find_latest(&self) -> Result<(usize, String), InstallError> {
        for position in (0..self.count()).rev() {
            if self.releases[position].package.version.any_prerelease() {
                continue;
            }
            if let Some(version) = self.version(position).await? {
                return Ok((position, version));
            }
        }
        Err(InstallError::UnknownPackage(self.package.clone()))
    }

    /// Returns the position of the first release whose harness is not older than `wanted`. It uses
    /// a binary search, because reading a version may cost a download.
    async fn find_first_at_least(&self, wanted: &Version) -> Result<usize, InstallError> {
        let mut low = 0;
        let mut high = self.count();
        while low < high {
            let middle = low.midpoint(high);
            let version = self.harness_version(middle).await?;
            if version.is_none_or(|version| version < wanted) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    /// Returns the error for a missing version, which suggests the versions around `position`.
    async fn build_unknown_version_error(&self, version: &str, position: usize) -> InstallError {
        let first = position.saturating_sub(SUGGESTIONS_PER_SIDE);
        let neighbours = first..position + SUGGESTIONS_PER_SIDE;
        let versions = match try_join_all(neighbours.map(|other| self.version(other))).await {
            Ok(versions) => versions,
            Err(download_error) => return download_error,
        };

        let mut nearest: Vec<String> = versions.into_iter().flatten().collect();
        nearest.dedup();
        let harness = self.harness.clone();
        InstallError::UnknownVersion { harness, version: version.to_owned(), nearest }
    }

    async fn harness_version(&self, position: usize) -> Result<Option<&Version>, InstallError> {
        let Some(release) = self.releases.get(position) else {
            return Ok(None);
        };
        let Some(file) = &self.version_file else {
            return Ok(Some(&release.package.version));
        };
        let version = release
            .harness_version
            .get_or_try_init(|| self.read_version_from_wheel(&release.package, file))
            .await?;
        Ok(version.as_ref())
    }

    async fn read_version_from_wheel(
        &self,
        release: &PackageRelease,
        file: &str,
    ) -> Result<Option<Version>, InstallError> {
        match wheel::read_file(&self.client, &release.url, file).await {
            Ok(text) => Ok(text.as_deref().and_then(find_version_in_text)),
            Err(error) => {
                let description = format!("part of {} {}", self.package, release.version_text);
                Err(InstallError::download_failed(&description, &error))
            }
        }
    }
}

/// Returns the first word that has a dot and is a valid version, as in `__version__ = "1.2"`.
fn find_version_in_text(text: &str) -> Option<Version> {
    let words = text.split(['"', '\'', ' ', '\n', '\r']);
    words.filter(|word| word.contains('.')).find_map(|word| word.parse().ok())
}
