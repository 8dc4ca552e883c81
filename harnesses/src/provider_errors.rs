//! This module defines how a harness that bypasses the gateway reports an error of its provider.
//!
//! The doc comments on these types are the help that users see in their editor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// If the harness exits with an error, and one of these regular expressions matches a line of its
/// standard error, the trial is an infrastructure error in that line's words. It is not scored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProviderErrors {
    /// These say that the key was refused, which stops the run.
    pub key: Vec<String>,
    /// These say that the provider failed in another way, so the trial is tried again.
    pub other: Vec<String>,
}

impl ProviderErrors {
    /// Returns whether the manifest lists no such errors.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
