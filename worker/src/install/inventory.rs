//! What has been installed, and how to remove it.

use super::{InstallError, Installed, Installer, base_image};
use crate::sandbox::Volume;

/// What a prune removed.
#[derive(Debug, Default)]
pub struct Pruned {
    pub harnesses: Vec<Installed>,
    /// Local programs, interrupted installs, and what earlier releases of canarygrid left.
    pub leftovers: usize,
}

impl Installer {
    pub async fn has_base_image(&self) -> Result<bool, InstallError> {
        Ok(self.engine.image(&base_image::name()).await?.is_some())
    }

    pub async fn inventory(&self) -> Result<Vec<Installed>, InstallError> {
        let volumes = Volume::all(&self.engine).await?;
        let mut installed: Vec<Installed> =
            volumes.iter().filter_map(Installed::noted_on).collect();
        installed.sort_by_cached_key(|it| {
            (it.harness.clone(), it.version.parse::<pep440_rs::Version>().ok())
        });
        installed.dedup_by(|one, other| {
            (&one.harness, &one.version) == (&other.harness, &other.version)
        });
        Ok(installed)
    }

    /// Removes the harness versions that `unwanted` picks. What a running trial uses stays.
    pub async fn prune(
        &self,
        unwanted: impl Fn(&Installed) -> bool,
        leftovers_too: bool,
    ) -> Result<Pruned, InstallError> {
        let engine = &self.engine;
        let mut pruned = Pruned::default();
        if leftovers_too {
            pruned.leftovers = engine.remove_stale_containers().await?
                + engine.remove_images_but(&base_image::name()).await?;
        }
        let guest = Volume::find(engine, &super::guest_key()).await?.map(|volume| volume.name);
        for volume in Volume::all(engine)
            .await?
            .into_iter()
            .filter(|volume| Some(&volume.name) != guest.as_ref())
        {
            let installed = Installed::noted_on(&volume);
            if installed.as_ref().map_or(leftovers_too, &unwanted) && volume.remove(engine).await? {
                pruned.leftovers += usize::from(installed.is_none());
                pruned.harnesses.extend(installed);
            }
        }
        Ok(pruned)
    }
}

impl Installed {
    pub(super) fn noted_on(volume: &Volume) -> Option<Self> {
        serde_json::from_str(&volume.note).ok()
    }
}
