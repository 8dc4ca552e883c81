//! This module lists the harnesses that are installed in Docker, and removes what is not wanted.

use canarygrid_clock::Clock;
use pep440_rs::Version;

use super::base_image;
use super::bundles::InstalledHarness;
use super::error::InstallError;
use super::installer::{Installer, guest_volume_key};
use crate::sandbox::Volume;

/// What [`Installer::prune`] removed.
#[derive(Debug, Default)]
pub struct PruneSummary {
    /// These versions of harnesses were removed.
    pub harnesses: Vec<InstalledHarness>,
    /// This counts the other things that were removed: local programs, interrupted installs, and
    /// what earlier releases of canarygrid left.
    pub leftovers: usize,
}

impl Installer {
    /// Returns each installed version of a harness once, ordered by harness and then by version.
    pub async fn inventory(&self) -> Result<Vec<InstalledHarness>, InstallError> {
        let volumes = Volume::list(&self.engine).await?;
        let mut harnesses: Vec<InstalledHarness> =
            volumes.iter().filter_map(InstalledHarness::from_volume).collect();

        harnesses.sort_by_cached_key(|installed| {
            (installed.harness.clone(), installed.version.parse::<Version>().ok())
        });
        harnesses.dedup_by(|next, previous| {
            next.harness == previous.harness && next.version == previous.version
        });
        Ok(harnesses)
    }

    /// Removes the versions of harnesses for which `unwanted` returns `true`. If `leftovers_too` is
    /// set, it also removes canarygrid's other volumes, images and stale containers.
    ///
    /// The base image, the guest program and anything that a running trial uses all stay.
    pub async fn prune(
        &self,
        unwanted: impl Fn(&InstalledHarness) -> bool,
        leftovers_too: bool,
    ) -> Result<PruneSummary, InstallError> {
        let engine = &self.engine;
        let mut summary = PruneSummary::default();
        if leftovers_too {
            summary.leftovers += engine.remove_stale_containers(Clock::system().now()).await?;
            summary.leftovers += engine.remove_images_except(&base_image::image_name()).await?;
        }

        let guest_volume = Volume::find(engine, &guest_volume_key()).await?;
        for volume in Volume::list(engine).await? {
            if guest_volume.as_ref().is_some_and(|guest| guest.name == volume.name) {
                continue;
            }
            match InstalledHarness::from_volume(&volume) {
                Some(installed) => {
                    if unwanted(&installed) && volume.remove(engine).await? {
                        summary.harnesses.push(installed);
                    }
                }
                None => {
                    if leftovers_too && volume.remove(engine).await? {
                        summary.leftovers += 1;
                    }
                }
            }
        }
        Ok(summary)
    }
}
