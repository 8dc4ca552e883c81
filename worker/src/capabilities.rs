//! This module holds what a worker's operator allows runs to use. No plan can add to it.

use std::collections::{BTreeSet, HashMap};

use canarygrid_gateway::Provider;
use canarygrid_store::Requirement;

use crate::attempt_error::AttemptError;
use crate::secret_mask::SecretMask;

/// The providers, secrets, labels and permissions that a worker's operator allows runs to use.
#[derive(Default)]
pub struct Capabilities {
    /// These are the model providers, by the names that plans use.
    pub providers: HashMap<String, Provider>,
    /// These are the environment variables that a manifest or a Harbor task may ask for.
    pub secrets: HashMap<String, String>,
    /// These are the worker's labels and permissions.
    pub others: BTreeSet<Requirement>,
}

impl Capabilities {
    /// Returns every requirement that this worker meets.
    pub(crate) fn met_requirements(&self) -> BTreeSet<Requirement> {
        let mut met = self.others.clone();
        met.extend(self.providers.keys().cloned().map(Requirement::Provider));
        met.extend(self.secrets.keys().cloned().map(Requirement::Secret));
        met
    }

    /// Returns an error unless this worker meets all of `requirements`.
    ///
    /// The coordinator checks this too before it assigns a trial, but the worker does not trust it.
    pub(crate) fn check(&self, requirements: &BTreeSet<Requirement>) -> Result<(), AttemptError> {
        match requirements.difference(&self.met_requirements()).next() {
            Some(unmet) => Err(AttemptError::misconfigured(format!("this worker lacks {unmet}"))),
            None => Ok(()),
        }
    }

    /// Returns the provider with this name.
    pub(crate) fn find_provider(&self, name: &str) -> Result<&Provider, AttemptError> {
        self.providers.get(name).ok_or_else(|| {
            AttemptError::misconfigured(format!("this worker has no provider {name}"))
        })
    }

    /// Returns the mask that hides the value of every secret.
    pub(crate) fn secret_mask(&self) -> SecretMask {
        SecretMask::new(self.secrets.values().cloned().collect())
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::InfraError;

    use super::*;

    #[test]
    fn a_requirement_that_the_operator_has_not_allowed_is_refused() {
        let capabilities =
            Capabilities { others: BTreeSet::from([Requirement::Egress]), ..Default::default() };

        let allowed = capabilities.check(&BTreeSet::from([Requirement::Egress]));
        let refused = capabilities.check(&BTreeSet::from([Requirement::Egress, Requirement::Root]));

        assert_eq!(allowed, Ok(()));
        assert_eq!(refused.unwrap_err().reason, InfraError::Misconfigured);
    }
}
