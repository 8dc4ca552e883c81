//! This module says which protocols a harness speaks.
//!
//! [`Manifest::protocols`] has a type that cannot gain a variant. So a manifest that lists a later
//! protocol keeps its whole list in a second field, and all code asks [`Manifest::list_protocols`].

use canarygrid_wire::{ModelProtocol, Protocol};

use crate::{BASE_URL_PLACEHOLDER, Manifest};

/// The names of a vendor's models have this in them.
const MODEL_FAMILIES: [(&str, &str); 3] =
    [("anthropic", "claude"), ("openai", "gpt"), ("gemini", "gemini")];

impl Manifest {
    /// Returns the protocols that the harness speaks, with the one that it prefers first.
    pub fn list_protocols(&self) -> Vec<ModelProtocol> {
        if self.all_protocols.is_empty() {
            return self.protocols.iter().map(|&protocol| protocol.into()).collect();
        }
        self.all_protocols.clone()
    }

    /// Returns the protocols in the order in which they suit `model`. A harness that takes its
    /// address from `{base_url}` follows its model's vendor, and any other keeps its own order.
    pub fn list_protocols_for(&self, model: Option<&str>) -> Vec<ModelProtocol> {
        let mut protocols = self.list_protocols();
        if let Some(model) = model
            && self.uses_name(BASE_URL_PLACEHOLDER)
            && let Some((vendor, _)) = MODEL_FAMILIES.iter().find(|(_, word)| model.contains(word))
        {
            protocols.sort_by_key(|protocol| protocol.vendor() != *vendor);
        }
        protocols
    }

    /// Returns whether the harness calls a model at all.
    pub fn calls_a_model(&self) -> bool {
        !self.list_protocols().is_empty()
    }

    pub(crate) fn set_protocols(&mut self, protocols: Vec<ModelProtocol>) {
        self.protocols = protocols.iter().copied().filter_map(Protocol::of).collect();
        let has_later_ones = self.protocols.len() < protocols.len();
        self.all_protocols = if has_later_ones { protocols } else { Vec::new() };
    }
}
