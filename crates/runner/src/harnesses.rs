//! This module lists and removes the harnesses that are installed in Docker, and asks the package
//! index which versions a harness has.

use canarygrid_harnesses::{ManifestError, builtin, builtin_names, builtin_text};
use canarygrid_wire::Mode;
use canarygrid_worker::{InstallError, InstalledHarness, PruneSummary, SandboxError};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::arms::{ArmChooser, ArmError, ChosenArm};
use crate::error::{Classify, ErrorKind};
use crate::events::{EventSink, ProgressEvent};
use crate::session::LocalDocker;
use crate::settings::Settings;

const PARALLEL_LOOKUPS: usize = 8;

/// The harnesses could not be listed or removed.
#[derive(Debug, thiserror::Error)]
pub enum InventoryError {
    #[error(transparent)]
    Arm(#[from] ArmError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Install(#[from] InstallError),
}

impl Classify for InventoryError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Arm(error) => error.kind(),
            Self::Sandbox(error) => error.kind(),
            Self::Install(error) => error.kind(),
        }
    }
}

/// A harness that is built in or installed.
#[derive(Serialize)]
pub struct HarnessListing {
    pub name: String,
    pub description: String,
    /// These are the installed versions, or `None` if Docker could not be asked.
    pub installed: Option<Vec<String>>,
}

/// Asks Docker which harness versions are installed.
pub async fn read_installed(events: &EventSink) -> Result<Vec<InstalledHarness>, InventoryError> {
    let docker = LocalDocker::connect(events).await?;
    let installed = docker.installer.inventory().await;
    docker.close().await;
    Ok(installed?)
}

/// Lists the built-in harnesses and any others in `installed`, in order of name.
pub fn list_harnesses(
    installed: Option<&[InstalledHarness]>,
) -> Result<Vec<HarnessListing>, ManifestError> {
    let mut names: Vec<&str> = builtin_names().collect();
    names.extend(installed.into_iter().flatten().map(|release| release.harness.as_str()));
    names.sort_unstable();
    names.dedup();

    let mut listings = Vec::new();
    for name in names {
        let description = match builtin(name) {
            Some(manifest) => manifest?.description,
            None => "From a manifest of your own.".to_owned(),
        };
        let installed = installed.map(|installed| list_versions_of(name, installed));
        listings.push(HarnessListing { name: name.to_owned(), description, installed });
    }
    Ok(listings)
}

fn list_versions_of(harness: &str, installed: &[InstalledHarness]) -> Vec<String> {
    let releases = installed.iter().filter(|release| release.harness == harness);
    releases.map(|release| release.version.clone()).collect()
}

/// Returns the YAML of a built-in manifest, with its comments.
pub fn show_builtin(name: &str) -> Result<&'static str, ArmError> {
    builtin_text(name).ok_or_else(|| ArmError::NotBuiltIn(name.to_owned()))
}

/// Asks the package index for the versions of a harness, oldest first.
pub async fn fetch_versions(
    harness: &str,
    settings: &Settings,
    events: &EventSink,
) -> Result<Vec<String>, ArmError> {
    let arm = ArmChooser::new(settings, Mode::Scripted).choose(harness)?;
    let releases = arm.fetch_releases().await?;
    if let Err(error) = releases.check_complete() {
        events.send(ProgressEvent::Warning(format!("the newest versions are missing: {error}")));
    }
    let lookups = stream::iter(0..releases.count()).map(|position| releases.version(position));
    let found: Vec<Option<String>> = lookups.buffered(PARALLEL_LOOKUPS).try_collect().await?;

    // A release of a package may carry no harness, or the same one as the release before it.
    let mut versions: Vec<String> = found.into_iter().flatten().collect();
    versions.dedup();
    Ok(versions)
}

/// Builds the sandbox's image unless Docker has it, and returns its name.
pub async fn build_base_image(events: &EventSink) -> Result<String, InventoryError> {
    let docker = LocalDocker::connect(events).await?;
    let image = docker.installer.prepare().await.map(String::from);
    docker.close().await;
    Ok(image?)
}

/// Removes the harnesses in `named`, each of which is `NAME` or `NAME@VERSION`. If none is named,
/// it removes every version that the settings do not pin, and all leftovers too.
pub async fn prune(
    named: &[String],
    settings: &Settings,
    events: &EventSink,
) -> Result<PruneSummary, InventoryError> {
    let pinned = choose_listed_arms(settings)?;
    let docker = LocalDocker::connect(events).await?;
    let pruning =
        docker.installer.prune(|release| should_remove(release, named, &pinned), named.is_empty());
    let pruned = pruning.await;
    docker.close().await;
    Ok(pruned?)
}

fn choose_listed_arms(settings: &Settings) -> Result<Vec<ChosenArm>, ArmError> {
    let chooser = ArmChooser::new(settings, Mode::Scripted);
    settings.arms.keys().map(|name| chooser.choose(name)).collect()
}

fn should_remove(release: &InstalledHarness, named: &[String], pinned: &[ChosenArm]) -> bool {
    if named.is_empty() {
        return !pinned.iter().any(|arm| arm.pins(release));
    }
    let InstalledHarness { harness, version, .. } = release;
    named.contains(harness) || named.contains(&format!("{harness}@{version}"))
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Bundle;

    use super::*;
    use crate::test_support::{Project, strings};

    fn release(harness: &str, version: &str) -> InstalledHarness {
        let bundle = Bundle::Npm { lock: String::new() };
        InstalledHarness { harness: harness.to_owned(), version: version.to_owned(), bundle }
    }

    #[test]
    fn pruning_spares_a_pinned_version_unless_it_is_named() {
        let settings = Project::new().settings("arms: {pinned: {harness: aider@1}}");
        let pinned = choose_listed_arms(&settings).unwrap();

        for (named, version, expected) in [
            (&[][..], "1", false),
            (&[], "2", true),
            (&["aider"], "1", true),
            (&["aider@1"], "1", true),
            (&["aider@1"], "2", false),
        ] {
            let is_removed = should_remove(&release("aider", version), &strings(named), &pinned);
            assert_eq!(is_removed, expected, "{named:?}, version {version}");
        }
    }

    #[test]
    fn installed_versions_are_unknown_without_docker() {
        assert!(list_harnesses(None).unwrap().iter().all(|listing| listing.installed.is_none()));

        let listings = list_harnesses(Some(&[release("mine", "3")])).unwrap();
        let mine = listings.iter().find(|listing| listing.name == "mine").unwrap();
        assert_eq!(mine.installed, Some(strings(&["3"])));
    }
}
