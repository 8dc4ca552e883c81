//! What a standing worker holds, from its own settings and environment.

use canarygrid_store::Requirement;
use canarygrid_wire::Protocol;
use canarygrid_worker::{Capabilities, from_env};

use crate::config::Config;
use crate::exit::{Failure, Result};

/// With no `providers` listed, each vendor whose key is set.
pub(crate) fn standing_grant(
    config: &Config,
    others: impl Iterator<Item = Requirement>,
) -> Result<Capabilities> {
    let mut grant = Capabilities { others: others.collect(), ..Capabilities::default() };
    for name in config.provider_names() {
        grant.providers.insert(name.to_owned(), config.provider(name)?);
    }
    if grant.providers.is_empty() {
        let vendors = Protocol::ALL.map(Protocol::vendor).into_iter();
        grant
            .providers
            .extend(vendors.filter_map(|it| Some((it.to_owned(), config.provider(it).ok()?))));
    }
    for name in &config.pass_env {
        let unset = || {
            Failure::input(format!("`pass_env` lists {name}, which is not set; set it or drop it"))
        };
        grant.secrets.insert(name.clone(), from_env(name).ok_or_else(unset)?);
    }
    Ok(grant)
}
