//! This module prepares a sandbox for the direct route, on which the harness calls its vendor's own
//! address. The call goes to the sandbox's proxy like any other, and the gateway answers it there.

use canarygrid_gateway::VendorIdentity;
use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::TreeEntry;
use canarygrid_store::InfraError;

use super::paths::TRIAL_AUTHORITY;
use crate::attempt_error::AttemptError;
use crate::sandbox::{EnvVars, Sandbox, UserId};

/// Makes the trial's certificates, and gives the sandbox that of their authority. Returns `None` if
/// the harness is not on the direct route.
pub(super) fn install_vendor_identity(
    manifest: &Manifest,
    sandbox: &Sandbox,
) -> Result<Option<VendorIdentity>, AttemptError> {
    let Some(direct) = manifest.active_direct_route() else { return Ok(None) };
    let identity = VendorIdentity::generate(&direct.hosts)
        .map_err(|error| AttemptError::new(InfraError::Sandbox, error))?;
    sandbox.write(TRIAL_AUTHORITY, UserId::ROOT, TreeEntry::text(identity.authority_pem()));
    Ok(Some(identity))
}

/// Returns the variables that the direct route adds, with their placeholders replaced by `fill`.
pub(super) fn build_direct_env(
    manifest: &Manifest,
    fill: impl Fn(&str) -> Option<String>,
) -> EnvVars {
    let Some(direct) = manifest.active_direct_route() else { return EnvVars::new() };
    let own =
        direct.env.iter().filter_map(|(name, template)| Some((name.clone(), fill(template)?)));
    let trust =
        direct.certificate_env.iter().map(|name| (name.clone(), TRIAL_AUTHORITY.to_owned()));
    own.chain(trust).collect()
}
