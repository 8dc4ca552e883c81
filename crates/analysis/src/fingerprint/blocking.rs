//! This module says which changes to a fingerprint are regressions by themselves.
//!
//! A cut in reasoning effort can leave tokens and success as they were, so no metric would catch it.

use super::change::FingerprintChange;
use super::fields::Component;

/// These rules hold the `gate.block_on` and `gate.accept` settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BlockingRules {
    /// A change to one of these components or fields is a regression.
    pub block_on: Vec<String>,
    /// Each entry accepts a single change, or every change to a field or a component.
    pub accept: Vec<String>,
}

impl Default for BlockingRules {
    fn default() -> Self {
        Self { block_on: vec![Component::Sampling.name().to_owned()], accept: Vec::new() }
    }
}

impl BlockingRules {
    /// Returns a message for the user about the first entry that names no component.
    pub fn validate(&self) -> Result<(), String> {
        for selector in self.block_on.iter().chain(&self.accept) {
            Component::of(selector)?;
        }
        Ok(())
    }

    pub(crate) fn blocks(&self, change: &FingerprintChange) -> bool {
        let is_accepted = self
            .accept
            .iter()
            .any(|entry| *entry == change.accept_entry() || change.is_under(entry));
        !is_accepted && self.block_on.iter().any(|selector| change.is_under(selector))
    }
}
