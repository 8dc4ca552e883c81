//! This module asks a package index, PyPI or npm, which releases of a package it has.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pep440_rs::Version;
use regex::Regex;
use reqwest::{Client, StatusCode, Url};

use super::error::InstallError;
use super::http;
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

/// This captures the target of an HTML link, without its fragment.
static LINK_TARGET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"href=["']([^"'#]+)"#).expect("the pattern is valid"));

/// One release of a package.
pub(super) struct PackageRelease {
    pub(super) version: Version,
    /// This is the version as the index spells it.
    pub(super) version_text: String,
    /// For PyPI this is the release's file. For npm it is the package's page.
    pub(super) url: Url,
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
    text: String,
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
    let page = PYPI.fetch_page(client, &format!("{package}/")).await?;
    Ok(parse_pypi_page(&page, wheels_only))
}

/// Returns the releases on npm, oldest first.
pub(super) async fn fetch_npm_releases(
    client: &Client,
    package: &str,
) -> Result<Vec<PackageRelease>, InstallError> {
    let page = NPM.fetch_page(client, &package.replace('/', "%2f")).await?;
    Ok(parse_npm_page(&page))
}

impl PackageIndex {
    /// Returns the page at `path`. Its text is empty if the index has no such page.
    async fn fetch_page(&self, client: &Client, path: &str) -> Result<IndexPage, InstallError> {
        let variable = self.url_variable;
        let package = path.trim_end_matches('/');
        let description = format!("the releases of {package} ({variable} chooses the index)");

        let index_url = from_env(variable).unwrap_or_else(|| self.default_url.to_owned());
        let url = Url::parse(&format!("{}/{path}", index_url.trim_end_matches('/')))
            .map_err(|error| InstallError::download_failed(&description, &error))?;

        let request = client.get(url.clone()).header("accept", self.accepted_types);
        let text = match http::fetch_text(request).await {
            Ok(text) => text,
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => String::new(),
            Err(error) => return Err(InstallError::download_failed(&description, &error)),
        };
        Ok(IndexPage { url, text })
    }
}

/// Parses npm's JSON. A version that cannot be parsed cannot be ordered either, so it is left out.
fn parse_npm_page(page: &IndexPage) -> Vec<PackageRelease> {
    let document: serde_json::Value = serde_json::from_str(&page.text).unwrap_or_default();
    let Some(versions) = document["versions"].as_object() else {
        return Vec::new();
    };

    let mut spellings = BTreeMap::new();
    for version_text in versions.keys() {
        if let Ok(version) = version_text.parse::<Version>() {
            spellings.insert(version, version_text.clone());
        }
    }
    spellings
        .into_iter()
        .map(|(version, version_text)| PackageRelease {
            version,
            version_text,
            url: page.url.clone(),
        })
        .collect()
}

/// Parses a page of PyPI's "simple" API, which has one HTML link for each file of each release.
fn parse_pypi_page(page: &IndexPage, wheels_only: bool) -> Vec<PackageRelease> {
    let mut files = BTreeMap::new();
    for link in page.text.split("<a ").skip(1) {
        let is_withdrawn = link.contains("data-yanked");
        if !is_withdrawn
            && let Some(url) = parse_link_target(link, &page.url)
            && let Some(version) = parse_installable_version(&url, wheels_only)
        {
            files.insert(version, url);
        }
    }
    files
        .into_iter()
        .map(|(version, url)| PackageRelease { version_text: version.to_string(), version, url })
        .collect()
}

fn parse_link_target(link: &str, page_url: &Url) -> Option<Url> {
    let captures = LINK_TARGET.captures(link)?;
    page_url.join(&captures[1].replace("&amp;", "&")).ok()
}

/// Returns the version in a file's name, or `None` if this machine cannot install the file.
fn parse_installable_version(file: &Url, wheels_only: bool) -> Option<Version> {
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

        let releases = parse_pypi_page(&IndexPage { url, text: html.to_owned() }, false);

        let versions: Vec<String> =
            releases.iter().map(|release| release.version.to_string()).collect();
        assert_eq!(versions, ["0.9.0", "0.10.0"]);
        assert_eq!(releases[1].url.path(), "/simple/f/a_b-0.10.0-py3-none-any.whl");
    }
}
