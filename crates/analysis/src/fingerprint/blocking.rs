//! Which changes inside a harness are regressions by themselves.
//!
//! A cut in reasoning effort can leave request size and success flat, so no metric would catch it.

use super::{Component, FingerprintChange};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocking {
    /// Components or fields.
    pub block_on: Vec<String>,
    /// Tokens of single changes, or fields and components to accept whatever they become.
    pub accept: Vec<String>,
}

impl Default for Blocking {
    fn default() -> Self {
        Self { block_on: vec![Component::Sampling.name().to_owned()], accept: Vec::new() }
    }
}

impl Blocking {
    pub fn validate(&self) -> Result<(), String> {
        self.block_on
            .iter()
            .chain(&self.accept)
            .try_for_each(|selector| Component::of(selector).map(drop))
    }

    pub(crate) fn blocks(&self, change: &FingerprintChange) -> bool {
        let accepted =
            self.accept.iter().any(|entry| *entry == change.token() || change.is_under(entry));
        !accepted && self.block_on.iter().any(|selector| change.is_under(selector))
    }
}
