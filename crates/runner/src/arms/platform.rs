//! This module decides an arm's platform, and records it in the arm's copy of the manifest.

use canarygrid_harnesses::Manifest;
use canarygrid_wire::{Platform, Route};

use super::error::ArmError;
use crate::settings::{ArmSettings, Settings};

/// Returns the platform that the arm names, or else that of the provider which it would use live. So a
/// scripted run tries the harness in the mode that its users have.
pub(super) fn choose_platform(
    settings: &Settings,
    entry: &ArmSettings,
    manifest: &Manifest,
) -> Option<Platform> {
    let default = || settings.choose_default_provider("", &manifest.list_protocols()).ok();
    let of_provider = || settings.provider_platform(&entry.provider.clone().or_else(default)?);
    entry.platform.or_else(of_provider).filter(|_| manifest.calls_a_model())
}

/// Puts the arm on `platform`. That takes away its direct route, which leads to the vendor.
pub(super) fn apply_platform(
    manifest: &mut Manifest,
    platform: Platform,
    requested_route: Option<Route>,
) -> Result<(), ArmError> {
    let harness = manifest.name.clone();
    let vendor = platform.protocol().vendor();
    if !manifest.list_protocols().iter().any(|protocol| protocol.vendor() == vendor) {
        return Err(ArmError::WrongPlatform { harness, platform });
    }
    if requested_route == Some(Route::Direct) {
        return Err(ArmError::DirectOnPlatform { harness, platform });
    }

    manifest.platform = Some(platform);
    (manifest.route, manifest.direct) = (None, None);
    if let Some(model) = manifest.active_platform_mode().and_then(|mode| mode.model.clone()) {
        manifest.model = Some(model);
    }
    Ok(())
}

/// Returns the manifest as a plan records it. Off a platform it says nothing about platforms, so that
/// an earlier release can still run the plan.
pub(super) fn remove_unused_platforms(mut manifest: Manifest) -> Manifest {
    let used = manifest.platform;
    manifest.platforms.retain(|platform, _| Some(*platform) == used);
    manifest
}

/// Undoes the choice of a platform in the `stored` copy of a built-in manifest, so that it can be made
/// again.
pub(super) fn restore_platforms(mut stored: Manifest, current: &Manifest) -> Manifest {
    stored.platform = None;
    for (platform, mode) in &current.platforms {
        stored.platforms.entry(*platform).or_insert_with(|| mode.clone());
    }
    stored
}
