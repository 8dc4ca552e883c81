//! What a worker's operator grants to plans. No plan can add to it.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use canarygrid_gateway::{Provider, mask};
use canarygrid_scenarios::{Entry, Tree};
use canarygrid_store::{ATTEMPT, InfraError, Outcome, Requirement, is_storable};

use crate::trial::Record;

#[derive(Default)]
pub struct Capabilities {
    /// By the names that plans use.
    pub providers: HashMap<String, Provider>,
    /// The variables that a manifest or a task may ask for.
    pub secrets: HashMap<String, String>,
    /// Labels and permissions.
    pub others: BTreeSet<Requirement>,
}

impl Capabilities {
    pub(crate) fn offers(&self) -> BTreeSet<Requirement> {
        let providers = self.providers.keys().cloned().map(Requirement::Provider);
        let secrets = self.secrets.keys().cloned().map(Requirement::Secret);
        providers.chain(secrets).chain(self.others.iter().cloned()).collect()
    }

    /// The coordinator matches needs to workers too, but the worker does not take its word.
    pub(crate) fn check(&self, needs: &BTreeSet<Requirement>) -> Result<(), Outcome> {
        needs.difference(&self.offers()).next().map_or(Ok(()), |lack| {
            Err(Outcome::broke(InfraError::Misconfigured, format!("this worker lacks {lack}")))
        })
    }

    /// The only way that a record leaves the worker, so no secret goes with it.
    pub(crate) fn pack(&self, Record { attempt, mut files }: Record) -> Bytes {
        files.insert(ATTEMPT.to_owned(), serde_json::json!(attempt).to_string().into_bytes());
        let mut tree = Tree::default();
        for (path, bytes) in files.into_iter().filter(|(path, _)| is_storable(path)) {
            let scrubbed =
                self.secrets.values().fold(bytes.into(), |bytes, secret| mask(bytes, secret));
            tree.insert(path, Entry::text(scrubbed));
        }
        tree.pack().unwrap_or_default().into()
    }
}
