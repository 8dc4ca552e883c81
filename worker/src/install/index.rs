//! This module asks a package index which releases of a package it has.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::sync::LazyLock;

use bytes::Bytes;
use pep440_rs::VersionSpecifiers;
use regex::Regex;
use reqwest::{Client, StatusCode, Url};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::error::InstallError;
use super::http;
use super::version::{Version, VersionRules};
use crate::env::from_env;

const PYPI: PackageIndex = PackageIndex {
    url_variable: "PIP_INDEX_URL",
    default_url: "https://pypi.org/simple",
    accepted_types: "text/html",
};
const NPM: PackageIndex = PackageIndex {
    url_variable: "NPM_CONFIG_REGISTRY",
    default_url: "https://registry.npmjs.org",
    accepted_types: "application/vnd.npm.install-v1+json, */*",
};

const CONDA: PackageIndex = PackageIndex {
    url_variable: "CONDA_CHANNEL_ALIAS",
    default_url: "https://conda.anaconda.org",
    accepted_types: "*/*",
};

static REQUIRES_PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"data-requires-python=["']([^"']+)"#).expect("the pattern is valid")
});

/// This captures the target of an HTML link, without its fragment.
static LINK_TARGET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"href=["']([^"'#]+)"#).expect("the pattern is valid"));

/// One release of a package.
pub(super) struct PackageRelease {
    pub(super) version: Version,
    /// This is the version as the index spells it.
    pub(super) version_text: String,
    /// For PyPI this is the release's file. For the others it is the page that lists it.
    pub(super) url: Url,
    /// A release on PyPI may run on these versions of Python only.
    pub(super) requires_python: Option<VersionSpecifiers>,
}

/// All that npm says about a package.
#[derive(Default, Deserialize)]
#[serde(default)]
struct NpmPage {
    versions: BTreeMap<String, IgnoredAny>,
    #[serde(rename = "dist-tags")]
    tags: BTreeMap<String, String>,
}

/// The files of conda-forge for one kind of machine, in its two formats.
#[derive(Deserialize)]
struct CondaPage {
    #[serde(default)]
    packages: BTreeMap<String, IgnoredAny>,
    #[serde(default, rename = "packages.conda")]
    newer_packages: BTreeMap<String, IgnoredAny>,
}

/// Where a package index is, and how to ask it for a page.
struct PackageIndex {
    /// If this environment variable is set, it holds the index's URL.
    url_variable: &'static str,
    default_url: &'static str,
    /// This is the value of the request's `Accept` header.
    accepted_types: &'static str,
}

/// The page on which an index lists a package's releases.
struct IndexPage {
    url: Url,
    bytes: Bytes,
}

/// Returns a Python package's name in the spelling that PyPI's pages use.
pub(super) fn normalize_pypi_name(package: &str) -> String {
    package.to_lowercase().replace(['_', '.'], "-")
}

/// Returns the releases on PyPI that this machine can install, oldest first. `package` must be a
/// normalized name.
pub(super) async fn fetch_pypi_releases(
    client: &Client,
    package: &str,
    wheels_only: bool,
) -> Result<Vec<PackageRelease>, InstallError> {
    let page = PYPI.fetch_page(client, package, &format!("{package}/")).await?;
    Ok(parse_pypi_page(&page, wheels_only))
}

/// Returns the releases on npm, oldest first, and the version that each tag stands for.
pub(super) async fn fetch_npm_releases(
    client: &Client,
    package: &str,
) -> Result<(Vec<PackageRelease>, BTreeMap<String, String>), InstallError> {
    let page = NPM.fetch_page(client, package, &package.replace('/', "%2f")).await?;
    let NpmPage { versions, tags } = serde_json::from_slice(&page.bytes).unwrap_or_default();
    Ok((order_releases(versions.into_keys(), VersionRules::Semantic, &page.url), tags))
}

/// Returns the releases on conda-forge that this machine can install, oldest first.
pub(super) async fn fetch_conda_releases(
    client: &Client,
    package: &str,
) -> Result<Vec<PackageRelease>, InstallError> {
    let machine = if cfg!(target_arch = "aarch64") { "linux-aarch64" } else { "linux-64" };
    let mut releases = Vec::new();
    for folder in [machine, "noarch"] {
        let path = format!("conda-forge/{folder}/repodata.json.zst");
        let IndexPage { url, bytes } = CONDA.fetch_page(client, package, &path).await?;
        let name = package.to_lowercase();
        // The page is hundreds of megabytes of JSON.
        let reading = tokio::task::spawn_blocking(move || list_conda_versions(&bytes, &name));
        let versions = reading.await.map_err(io::Error::from).flatten();
        let versions = versions.map_err(|error| CONDA.explain_failure(package, &error))?;
        releases.extend(order_releases(versions, VersionRules::Python, &url));
    }
    releases.sort_by(|one, other| one.version.cmp(&other.version));
    releases.dedup_by(|one, other| one.version == other.version);
    Ok(releases)
}

impl PackageIndex {
    /// Returns the page at `path`, which lists `package`. It is empty if the index has no such page.
    async fn fetch_page(
        &self,
        client: &Client,
        package: &str,
        path: &str,
    ) -> Result<IndexPage, InstallError> {
        let index_url = from_env(self.url_variable).unwrap_or_else(|| self.default_url.to_owned());
        let url = Url::parse(&format!("{}/{path}", index_url.trim_end_matches('/')))
            .map_err(|error| self.explain_failure(package, &error))?;

        let request = client.get(url.clone()).header("accept", self.accepted_types);
        let bytes = match http::fetch_bytes(request).await {
            Ok(bytes) => bytes,
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Bytes::new(),
            Err(error) => return Err(self.explain_failure(package, &error)),
        };
        Ok(IndexPage { url, bytes })
    }

    fn explain_failure(&self, package: &str, error: &dyn std::error::Error) -> InstallError {
        let variable = self.url_variable;
        let description = format!("the releases of {package} ({variable} chooses the index)");
        InstallError::download_failed(&description, error)
    }
}

/// A version that cannot be parsed cannot be ordered either, so it is left out.
fn order_releases(
    versions: impl IntoIterator<Item = String>,
    rules: VersionRules,
    url: &Url,
) -> Vec<PackageRelease> {
    let spellings: BTreeMap<Version, String> =
        versions.into_iter().filter_map(|text| Some((rules.parse(&text)?, text))).collect();
    let build_release = |(version, version_text)| PackageRelease {
        version,
        version_text,
        url: url.clone(),
        requires_python: None,
    };
    spellings.into_iter().map(build_release).collect()
}

/// A file on conda-forge is named `NAME-VERSION-BUILD`, and only the name may hold a dash.
fn list_conda_versions(packed_page: &[u8], package: &str) -> io::Result<Vec<String>> {
    let page: CondaPage =
        serde_json::from_reader(BufReader::new(zstd::Decoder::new(packed_page)?))?;
    let files = page.packages.keys().chain(page.newer_packages.keys());
    let versions = files.filter_map(|file| {
        let (name, version) = file.rsplit_once('-')?.0.rsplit_once('-')?;
        (name == package).then(|| version.to_owned())
    });
    Ok(versions.collect())
}

/// Parses a page of PyPI's "simple" API, which has one HTML link for each file of each release.
fn parse_pypi_page(page: &IndexPage, wheels_only: bool) -> Vec<PackageRelease> {
    let mut releases = BTreeMap::new();
    for link in String::from_utf8_lossy(&page.bytes).split("<a ").skip(1) {
        let is_withdrawn = link.contains("data-yanked");
        if !is_withdrawn
            && let Some(url) = parse_link_target(link, &page.url)
            && let Some(version) = parse_installable_version(&url, wheels_only)
        {
            let release = PackageRelease {
                version_text: version.to_string(),
                version: Version::Python(version.clone()),
                url,
                requires_python: parse_requires_python(link),
            };
            releases.insert(version, release);
        }
    }
    releases.into_values().collect()
}

fn parse_requires_python(link: &str) -> Option<VersionSpecifiers> {
    REQUIRES_PYTHON.captures(link)?[1].replace("&gt;", ">").replace("&lt;", "<").parse().ok()
}

fn parse_link_target(link: &str, page_url: &Url) -> Option<Url> {
    let captures = LINK_TARGET.captures(link)?;
    page_url.join(&captures[1].replace("&amp;", "&")).ok()
}

/// Returns the version in a file's name, or `None` if this machine cannot install the file.
fn parse_installable_version(file: &Url, wheels_only: bool) -> Option<pep440_rs::Version> {
    let name = file.path().rsplit('/').next()?;
    if let Some(wheel) = name.strip_suffix(".whl")
        && runs_on_this_machine(wheel)
    {
        return wheel.split('-').nth(1)?.parse().ok();
    }
    if let Some(source_archive) = name.strip_suffix(".tar.gz")
        && !wheels_only
    {
        return source_archive.rsplit('-').next()?.parse().ok();
    }
    None
}

/// A wheel's name ends with the platform that it was built for.
fn runs_on_this_machine(wheel: &str) -> bool {
    wheel.ends_with("-any")
        || (wheel.contains("manylinux") && wheel.ends_with(std::env::consts::ARCH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pypi_page_lists_the_installable_releases_in_version_order() {
        let html = r#"<a href="../f/a_b-0.10.0-py3-none-any.whl#sha256=1">x</a>
            <a href="/f/a-b-0.9.0.tar.gz" data-requires-python="&gt;=3.10">x</a>
            <a href="/f/a_b-0.11.0-py3-none-any.whl" data-yanked="">x</a>
            <a href="/f/a_b-0.12.0-py3-none-win_amd64.whl">x</a>"#;
        let url = Url::parse("https://index.example/simple/a-b/").unwrap();

        let releases = parse_pypi_page(&IndexPage { url, bytes: html.into() }, false);

        let versions: Vec<String> =
            releases.iter().map(|release| release.version_text.clone()).collect();
        assert_eq!(versions, ["0.9.0", "0.10.0"]);
        assert_eq!(releases[1].url.path(), "/simple/f/a_b-0.10.0-py3-none-any.whl");
        assert_eq!(releases[0].requires_python.as_ref().unwrap().to_string(), ">=3.10");
    }

    #[test]
    fn npm_puts_every_kind_of_prerelease_before_its_release() {
        let ordered = ["1.0.2", "1.0.11-0", "1.0.11-nightly.20260101.a1", "1.0.11"];
        let url = Url::parse("https://index.example/a").unwrap();

        let versions = ordered.into_iter().rev().map(String::from);
        let releases = order_releases(versions, VersionRules::Semantic, &url);

        assert!(releases.iter().map(|release| &release.version_text).eq(ordered));
    }
}
