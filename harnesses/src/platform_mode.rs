//! This module defines the part of a manifest that says how a harness runs on a cloud's platform.
//!
//! The doc comments on these types are the help that users see in their editor.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// This puts the harness into the mode that it has for one platform, with `{gateway}` as the
/// platform's address. The gateway holds the credentials, so the harness must not look for any.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlatformMode {
    /// These environment variables are set, or removed if they are null. Their values may use the
    /// same placeholders as `command`.
    pub env: IndexMap<String, Option<String>>,
    /// These arguments are added to the command.
    pub args: Vec<String>,
    /// This is the platform's name for the harness's default model.
    pub model: Option<String>,
}
