//! This module decides an arm's route, and records it in the arm's copy of the manifest.

use canarygrid_harnesses::{DirectRoute, Manifest};
use canarygrid_wire::Route;

use super::error::ArmError;

/// Returns whether the harness can run on `route`.
pub(super) fn has_route(manifest: &Manifest, route: Route) -> bool {
    route == Route::Proxy || manifest.direct.is_some()
}

/// Puts the arm on the route that was `requested` for it, which its harness must have. Without one,
/// it takes the project's `preferred` route if it can, and otherwise the manifest's own.
pub(super) fn apply_route(
    manifest: &mut Manifest,
    requested: Option<Route>,
    preferred: Option<Route>,
) -> Result<(), ArmError> {
    if let Some(route) = requested
        && !has_route(manifest, route)
    {
        return Err(ArmError::NoDirectRoute(manifest.name.clone()));
    }
    let preferred = preferred.filter(|route| has_route(manifest, *route));
    manifest.route = requested.or(preferred).or(manifest.route);
    Ok(())
}

/// Returns the manifest as a plan records it. On the proxy route it says nothing about routes, so
/// that an earlier release can still run the plan.
pub(super) fn remove_unused_route(mut manifest: Manifest) -> Manifest {
    if manifest.active_direct_route().is_none() {
        manifest.route = None;
        manifest.direct = None;
    }
    manifest
}

/// Undoes the choice of a route in the `stored` copy of a built-in manifest, so that it can be made
/// again. A run that is then asked for another route is seen to be a different run.
pub(super) fn restore_routes(mut stored: Manifest, current: &Manifest) -> Manifest {
    stored.route = current.route;
    // An earlier release's command may not have the arguments that today's route relies on.
    let fits_command = |direct: &&DirectRoute| {
        direct.without_args.iter().all(|argument| stored.command.contains(argument))
    };
    if stored.direct.is_none() {
        stored.direct = current.direct.as_ref().filter(fits_command).cloned();
    }
    stored
}
