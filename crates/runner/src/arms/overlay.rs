//! This module fits a user's overlay to a manifest, so that no file of either is ignored in silence.

use canarygrid_harnesses::config_file::{merge_into_users, path_in_overlay, read_config};
use canarygrid_harnesses::{Manifest, Permissions};
use canarygrid_scenarios::Tree;

use super::error::ArmError;

/// Adds to `manifest` the home files without which the harness would ignore a file of `overlay`, and
/// checks that each home file can be merged with the user's.
pub(super) fn fit_overlay(
    arm: &str,
    overlay: &Tree,
    manifest: &mut Manifest,
) -> Result<(), ArmError> {
    let refuse = |path: &str, problem| ArmError::Unmergeable {
        arm: arm.to_owned(),
        path: path.to_owned(),
        problem,
    };
    let enabling = manifest.conventions.declared.enabled_by.iter();
    let enabling = enabling.filter(|(path, _)| overlay.file(path_in_overlay(path)).is_some());
    for (path, needed) in enabling.flat_map(|(_, home_files)| home_files) {
        let own = manifest.home_files.entry(path.clone()).or_insert_with(|| needed.clone());
        if own != needed
            && let Some(merged) = merge_into_users(path, own.as_bytes(), needed)
                .map_err(|problem| refuse(path, problem))?
        {
            *own = merged.text;
        }
    }

    for (path, users, needed) in list_shared_files(overlay, manifest) {
        let problem = match merge_into_users(path, users, needed) {
            Ok(Some(merged)) if !merged.collisions.is_empty() => format!(
                "both set `{}`; remove that from the overlay",
                merged.collisions.join("` and `")
            ),
            Ok(_) => continue,
            Err(problem) => format!("{problem}; correct the file"),
        };
        return Err(refuse(path, problem));
    }
    Ok(())
}

/// Returns the path, the user's content and the manifest's of each home file that both have.
pub(super) fn list_shared_files<'a>(
    overlay: &'a Tree,
    manifest: &'a Manifest,
) -> impl Iterator<Item = (&'a str, &'a [u8], &'a str)> {
    manifest.home_files.iter().filter_map(|(path, needed)| {
        Some((path.as_str(), overlay.file(path_in_overlay(&format!("~/{path}")))?, needed.as_str()))
    })
}

/// Returns the home files that both have, and whose format cannot be merged.
pub(super) fn list_replaced_files<'a>(
    overlay: &'a Tree,
    manifest: &'a Manifest,
) -> impl Iterator<Item = &'a str> {
    list_shared_files(overlay, manifest)
        .filter(|(path, users, needed)| matches!(merge_into_users(path, users, needed), Ok(None)))
        .map(|(path, ..)| path)
}

/// Returns the file of `overlay` that chooses a permission mode, if the arm turns the checks off.
pub(super) fn find_ignored_mode<'a>(overlay: &Tree, manifest: &'a Manifest) -> Option<&'a str> {
    let launch = &manifest.arm_launch;
    if launch.permissions == Permissions::Own
        || launch.args.iter().any(|argument| manifest.permissions.chooses_mode(argument))
    {
        return None;
    }
    manifest.conventions.declared.permission_modes.iter().find_map(|(path, pointer)| {
        let settings = read_config(path, overlay.file(path_in_overlay(path))?).ok()?;
        settings.pointer(pointer).map(|_| path.as_str())
    })
}
