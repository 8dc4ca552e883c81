//! This module finds out which release of a package contains which version of a harness.

use std::collections::BTreeMap;

use canarygrid_harnesses::{Install, InstallSource, PypiPackage};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use pep440_rs::VersionSpecifiers;
use reqwest::Client;
use tokio::sync::OnceCell;

use super::error::InstallError;
use super::index::{self, PackageRelease};
use super::version::{Version, VersionRules};
use super::{http, wheel};

/// This stands for the newest release that can be installed.
pub(super) const LATEST: &str = "latest";
/// A package runs on Debian's Python unless its manifest chooses another.
const DEFAULT_PYTHON: &str = "3.11.2";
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
    /// The harness's own versions follow these rules.
    rules: VersionRules,
    python: String,
    client: Client,
    releases: Vec<HarnessRelease>,
    /// The releases from this position on come from npm, and those before it from PyPI.
    later_source_start: usize,
    /// If npm could not be asked for those, this says what was asked and why that failed.
    later_source_failure: Option<(String, String)>,
    /// npm gives some versions a name, such as `latest` or `nightly`.
    tags: BTreeMap<String, String>,
}

/// A release of the package, and the harness's own version in it, with its spelling, once that has
/// been read.
struct HarnessRelease {
    package: PackageRelease,
    harness_version: OnceCell<Option<(Version, String)>>,
}

impl Releases {
    /// Fetches the list of releases from the package indexes that `source` names.
    pub async fn of(harness: &str, source: &Install) -> Result<Self, InstallError> {
        Self::reaching(harness, source, LATEST).await
    }

    /// Does the same as [`Self::of`], but does not ask a second index if the first has `version`.
    pub async fn reaching(
        harness: &str,
        source: &Install,
        version: &str,
    ) -> Result<Self, InstallError> {
        let mut all = Self {
            harness: harness.to_owned(),
            package: harness.to_owned(),
            version_file: None,
            rules: VersionRules::Python,
            python: DEFAULT_PYTHON.to_owned(),
            client: http::build_client()?,
            releases: Vec::new(),
            later_source_start: usize::MAX,
            later_source_failure: None,
            tags: BTreeMap::new(),
        };
        match source.to_source() {
            InstallSource::Pypi(pypi) => all.add_from_pypi(&pypi, version).await?,
            InstallSource::Npm(npm) => {
                (all.package, all.rules) = (npm.package.clone(), VersionRules::Semantic);
                all.add_from_npm(&npm.package, None).await?;
            }
            InstallSource::Conda(conda) => {
                all.add(index::fetch_conda_releases(&all.client, &conda.package).await?);
                all.package = conda.package;
            }
            _ => {}
        }
        if all.releases.is_empty() {
            return Err(InstallError::UnknownPackage(all.package));
        }
        Ok(all)
    }

    /// Returns the number of releases.
    pub fn count(&self) -> usize {
        self.releases.len()
    }

    /// Returns an error if the newest releases are missing, because their index did not answer.
    pub fn check_complete(&self) -> Result<(), InstallError> {
        match self.later_source_failure.clone() {
            Some((what, cause)) => Err(InstallError::Download { what, cause }),
            None => Ok(()),
        }
    }

    /// Returns the harness's version in the release at `position`, or `None` if that release
    /// contains no harness.
    pub async fn version(&self, position: usize) -> Result<Option<String>, InstallError> {
        Ok(self.harness_version(position).await?.map(|(_, text)| text.clone()))
    }

    /// Returns the position of the first release that contains `version`, and that version as the
    /// index spells it. The version may be `latest`, or another of npm's tags.
    pub async fn find(&self, version: &str) -> Result<(usize, String), InstallError> {
        let version = self.tags.get(version).map_or(version, String::as_str);
        if version == LATEST {
            return self.find_latest().await;
        }

        let mut position = self.count();
        if let Some(wanted) = self.rules.parse(version) {
            position = self.find_first_at_least(&wanted).await?;
            if let Some((found, text)) = self.harness_version(position).await?
                && *found == wanted
            {
                return Ok((position, text.clone()));
            }
        }
        if position == self.count() {
            self.check_complete()?;
        }
        Err(self.build_unknown_version_error(version, position).await)
    }

    /// Returns the versions of the harness from `first` to `last`, each once and oldest first. It
    /// leaves out the prereleases between them, and is empty if `last` is the older one.
    pub async fn list_between(&self, first: &str, last: &str) -> Result<Vec<String>, InstallError> {
        let ends = [self.find(first).await?.0, self.find(last).await?.0];
        let is_wanted = |position: &usize| {
            ends.contains(position) || !self.releases[*position].package.version.is_prerelease()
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

    pub(super) fn is_from_later_source(&self, position: usize) -> bool {
        position >= self.later_source_start
    }

    /// Returns an error if the release at `position` does not run on the manifest's Python.
    pub(super) fn check_python(&self, position: usize) -> Result<(), InstallError> {
        let PackageRelease { requires_python, version_text, .. } = &self.releases[position].package;
        // A manifest that names no patch release gets the newest.
        let is_exact = self.python.matches('.').count() > 1;
        let python = if is_exact { self.python.clone() } else { format!("{}.99", self.python) };
        match (requires_python, python.parse()) {
            (Some(required), Ok(python)) if !required.contains(&python) => {
                Err(InstallError::Failed {
                    what: format!("installing {}", self.harness),
                    log: format!(
                        "{} {version_text} needs Python {required}, and the manifest has {}; set \
                         `install.pypi.python`",
                        self.package, self.python
                    ),
                })
            }
            _ => Ok(()),
        }
    }

    /// Returns an error if the newest release does not run on the manifest's Python.
    pub fn check_python_of_newest(&self) -> Result<(), InstallError> {
        self.list_newest_first().next().map_or(Ok(()), |newest| self.check_python(newest))
    }

    fn add(&mut self, found: impl IntoIterator<Item = PackageRelease>) {
        let unread = |package| HarnessRelease { package, harness_version: OnceCell::new() };
        self.releases.extend(found.into_iter().map(unread));
    }

    /// Adds the releases on PyPI, and those that follow them on npm unless PyPI has `version`.
    async fn add_from_pypi(
        &mut self,
        pypi: &PypiPackage,
        version: &str,
    ) -> Result<(), InstallError> {
        self.package = index::normalize_pypi_name(&pypi.package);
        self.version_file.clone_from(&pypi.version_file);
        if let Some(python) = &pypi.python {
            self.python.clone_from(python);
        }
        let range =
            pypi.releases.as_deref().and_then(|text| text.parse::<VersionSpecifiers>().ok());
        let wheels_only = self.version_file.is_some();
        let mut found =
            index::fetch_pypi_releases(&self.client, &self.package, wheels_only).await?;
        found.retain(|release| match (&range, &release.version) {
            (Some(range), Version::Python(version)) => range.contains(version),
            _ => true,
        });
        self.add(found);

        let Some(npm) = &pypi.then_npm else { return Ok(()) };
        self.rules = VersionRules::Semantic;
        let last = self.harness_version(self.count().saturating_sub(1)).await?;
        let last = last.map(|(last, _)| last.clone());
        if self.rules.parse(version).is_some_and(|wanted| Some(wanted) <= last) {
            return Ok(());
        }
        self.later_source_start = self.count();
        match self.add_from_npm(&npm.package, last).await {
            Err(InstallError::Download { what, cause }) => {
                self.later_source_failure = Some((what, cause));
                Ok(())
            }
            result => result,
        }
    }

    async fn add_from_npm(
        &mut self,
        package: &str,
        after: Option<Version>,
    ) -> Result<(), InstallError> {
        let (found, tags) = index::fetch_npm_releases(&self.client, package).await?;
        self.add(found.into_iter().filter(|release| Some(&release.version) > after.as_ref()));
        self.tags = tags;
        Ok(())
    }

    /// Returns the positions of the releases that are no prereleases.
    fn list_newest_first(&self) -> impl Iterator<Item = usize> {
        let positions = (0..self.count()).rev();
        positions.filter(|&position| !self.releases[position].package.version.is_prerelease())
    }

    /// Finds the newest release that contains the harness, runs on its Python and is no prerelease.
    async fn find_latest(&self) -> Result<(usize, String), InstallError> {
        self.check_complete()?;
        for position in self.list_newest_first() {
            if self.check_python(position).is_ok()
                && let Some(version) = self.version(position).await?
            {
                return Ok((position, version));
            }
        }
        self.check_python_of_newest()?;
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
            if version.is_none_or(|(version, _)| version < wanted) {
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

    async fn harness_version(
        &self,
        position: usize,
    ) -> Result<Option<&(Version, String)>, InstallError> {
        let Some(HarnessRelease { package, harness_version }) = self.releases.get(position) else {
            return Ok(None);
        };
        let read = || async move {
            let file = self.version_file.as_ref().filter(|_| !self.is_from_later_source(position));
            let Some(file) = file else { return Ok(self.parse(&package.version_text)) };
            match wheel::read_file(&self.client, &package.url, file).await {
                Ok(text) => Ok(text.and_then(|text| self.find_version_in_text(&text))),
                Err(error) => {
                    let description = format!("part of {} {}", self.package, package.version_text);
                    Err(InstallError::download_failed(&description, &error))
                }
            }
        };
        Ok(harness_version.get_or_try_init(read).await?.as_ref())
    }

    /// Returns the first word that has a dot and is a valid version, as in `__version__ = "1.2"`.
    fn find_version_in_text(&self, text: &str) -> Option<(Version, String)> {
        let words = text.split(['"', '\'', ' ', '\n', '\r']);
        words.filter(|word| word.contains('.')).find_map(|word| self.parse(word))
    }

    fn parse(&self, text: &str) -> Option<(Version, String)> {
        Some((self.rules.parse(text)?, text.to_owned()))
    }
}
