//! The versions of a harness that a package index has.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use canarygrid_harnesses::Install;
use futures::future::try_join_all;
use pep440_rs::Version;
use regex::Regex;
use reqwest::{StatusCode, Url};
use tokio::sync::OnceCell;

use super::{InstallError, fetch, http_client, wheel};
use crate::from_env;

/// How many releases on each side of a missing version to suggest.
const NEIGHBOURS: usize = 3;

/// A package's releases, oldest first.
///
/// A wheel may carry a harness with a version of its own, which rises with the wheel's. That is
/// read from inside the wheel, and only for the releases that a search visits.
pub struct Releases {
    harness: String,
    package: String,
    version_file: Option<String>,
    client: reqwest::Client,
    releases: Vec<Release>,
}

struct Release {
    number: Version,
    /// As the index spells it.
    spelled: String,
    file: Url,
    harness_version: OnceCell<Option<Version>>,
}

impl Releases {
    pub async fn of(harness: &str, source: &Install) -> Result<Self, InstallError> {
        let client = http_client()?;
        let (package, version_file, releases) = match source {
            Install::Pypi(pypi) => {
                let name = pypi.package.to_lowercase().replace(['_', '.'], "-");
                let (url, html) = listing(
                    &client,
                    ("PIP_INDEX_URL", "https://pypi.org/simple"),
                    &format!("{name}/"),
                    "text/html",
                )
                .await?;
                (
                    name,
                    pypi.version_file.clone(),
                    read_page(&html, &url, pypi.version_file.is_some()),
                )
            }
            Install::Npm(npm) => {
                let index = ("NPM_CONFIG_REGISTRY", "https://registry.npmjs.org");
                let (url, json) = listing(
                    &client,
                    index,
                    &npm.package.replace('/', "%2f"),
                    "application/vnd.npm.install-v1+json, */*",
                )
                .await?;
                (npm.package.clone(), None, read_packument(&json, &url))
            }
            _ => (harness.to_owned(), None, Vec::new()),
        };
        if releases.is_empty() {
            return Err(InstallError::UnknownPackage(package));
        }
        Ok(Self { harness: harness.to_owned(), package, version_file, client, releases })
    }

    pub fn count(&self) -> usize {
        self.releases.len()
    }

    /// `None` for a release that carries no harness.
    pub async fn version(&self, position: usize) -> Result<Option<String>, InstallError> {
        let carried = self.harness_version(position).await?;
        Ok(carried.map(|version| {
            if self.version_file.is_some() {
                version.to_string()
            } else {
                self.number(position).to_owned()
            }
        }))
    }

    async fn latest(&self) -> Result<(usize, String), InstallError> {
        for position in (0..self.count())
            .rev()
            .filter(|&position| !self.releases[position].number.any_prerelease())
        {
            if let Some(version) = self.version(position).await? {
                return Ok((position, version));
            }
        }
        Err(InstallError::UnknownPackage(self.package.clone()))
    }

    /// The first release that carries `version`, which may be `latest`, and that version as the index spells it.
    pub async fn find(&self, version: &str) -> Result<(usize, String), InstallError> {
        if version == "latest" {
            return self.latest().await;
        }
        let wanted = version.parse::<Version>().ok();
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            if wanted.is_none() || self.harness_version(middle).await? < wanted.as_ref() {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if wanted.is_some() && self.harness_version(low).await? == wanted.as_ref() {
            return Ok((low, self.version(low).await?.unwrap_or_default()));
        }
        let around = low.saturating_sub(NEIGHBOURS)..low + NEIGHBOURS;
        let mut nearest: Vec<String> = try_join_all(around.map(|position| self.version(position)))
            .await?
            .into_iter()
            .flatten()
            .collect();
        nearest.dedup();
        Err(InstallError::UnknownVersion {
            harness: self.harness.clone(),
            version: version.to_owned(),
            nearest,
        })
    }

    /// The package's own version.
    pub(super) fn number(&self, position: usize) -> &str {
        &self.releases[position].spelled
    }

    async fn harness_version(&self, position: usize) -> Result<Option<&Version>, InstallError> {
        let Some(release) = self.releases.get(position) else { return Ok(None) };
        let Some(file) = &self.version_file else { return Ok(Some(&release.number)) };
        let read = async || {
            let text = wheel::read_member(&self.client, &release.file, file).await;
            let text = text.map_err(InstallError::download(&format!(
                "part of {} {}",
                self.package, release.spelled
            )))?;
            let words = text.iter().flat_map(|text| text.split(['"', '\'', ' ', '\n', '\r']));
            Ok::<_, InstallError>(
                words.filter(|word| word.contains('.')).find_map(|word| word.parse().ok()),
            )
        };
        release.harness_version.get_or_try_init(read).await.map(Option::as_ref)
    }
}

/// The URL and text of a package's page, which is empty if the index has none.
async fn listing(
    client: &reqwest::Client,
    (variable, default): (&str, &str),
    page: &str,
    accept: &str,
) -> Result<(Url, String), InstallError> {
    let index = from_env(variable).unwrap_or_else(|| default.to_owned());
    let what =
        format!("the releases of {} ({variable} chooses the index)", page.trim_end_matches('/'));
    let url = Url::parse(&format!("{}/{page}", index.trim_end_matches('/')))
        .map_err(InstallError::download(&what))?;
    match async { fetch(client.get(url.clone()).header("accept", accept)).await?.text().await }
        .await
    {
        Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Ok((url, String::new())),
        text => Ok((url, text.map_err(InstallError::download(&what))?)),
    }
}

/// Reads npm's list of a package's versions. Those that are not plain enough to order are left out.
fn read_packument(json: &str, page: &Url) -> Vec<Release> {
    let packument: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    let spellings = packument["versions"].as_object().into_iter().flat_map(serde_json::Map::keys);
    let ordered: BTreeMap<Version, &String> =
        spellings.filter_map(|spelled| Some((spelled.parse().ok()?, spelled))).collect();
    let release = |(number, spelled): (Version, &String)| Release {
        number,
        spelled: spelled.clone(),
        file: page.clone(),
        harness_version: OnceCell::new(),
    };
    ordered.into_iter().map(release).collect()
}

/// Reads a page of the simple repository API, keeping the files that this machine can install.
fn read_page(html: &str, page: &Url, wheels_only: bool) -> Vec<Release> {
    static LINK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"href=["']([^"'#]+)"#).ok());
    let mut files = BTreeMap::new();
    for anchor in html.split("<a ").skip(1).filter(|anchor| !anchor.contains("data-yanked")) {
        let link = LINK.as_ref().and_then(|link| link.captures(anchor));
        let Some(file) = link.and_then(|link| page.join(&link[1].replace("&amp;", "&")).ok())
        else {
            continue;
        };
        let name = file.path().rsplit('/').next().unwrap_or_default();
        let number = match (name.strip_suffix(".whl"), name.strip_suffix(".tar.gz")) {
            (Some(wheel), _) if runs_here(wheel) => wheel.split('-').nth(1),
            (_, Some(source)) if !wheels_only => source.rsplit('-').next(),
            _ => None,
        };
        if let Some(number) = number.and_then(|number| number.parse::<Version>().ok()) {
            files.insert(number, file);
        }
    }
    files
        .into_iter()
        .map(|(number, file)| Release {
            spelled: number.to_string(),
            number,
            file,
            harness_version: OnceCell::new(),
        })
        .collect()
}

fn runs_here(wheel: &str) -> bool {
    wheel.ends_with("-any")
        || (wheel.contains("manylinux") && wheel.ends_with(std::env::consts::ARCH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gives_installable_releases_in_version_order() {
        let html = r#"<a href="../f/a_b-0.10.0-py3-none-any.whl#sha256=1">x</a>
            <a href="/f/a-b-0.9.0.tar.gz" data-requires-python="&gt;=3.10">x</a>
            <a href="/f/a_b-0.11.0-py3-none-any.whl" data-yanked="">x</a>
            <a href="/f/a_b-0.12.0-py3-none-win_amd64.whl">x</a>"#;
        let releases =
            read_page(html, &Url::parse("https://index.example/simple/a-b/").unwrap(), false);
        assert_eq!(
            releases.iter().map(|release| release.number.to_string()).collect::<Vec<_>>(),
            ["0.9.0", "0.10.0"]
        );
        assert_eq!(releases[1].file.path(), "/simple/f/a_b-0.10.0-py3-none-any.whl");
    }
}
