//! This module defines what an arm adds to the way in which its harness is started, and the part
//! of a manifest that says how a permission mode is chosen.
//!
//! The doc comments on these types are the help that users see in their editor.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// These arguments decide whether the harness asks for permission before it acts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PermissionArgs {
    /// These arguments of `command` turn the harness's permission checks off. They are left out
    /// for an arm that runs in a mode of its own.
    pub skip_args: Vec<String>,
    /// An arm whose `args` have one of these flags runs in a mode of its own.
    pub mode_args: Vec<String>,
}

impl PermissionArgs {
    /// Returns whether the manifest says nothing about permissions.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns whether a user's `argument` chooses a permission mode.
    pub fn chooses_mode(&self, argument: &str) -> bool {
        self.mode_args.iter().any(|flag| {
            // A flag of one letter may have its value joined to it, as in `-sread-only`.
            let is_short = flag.len() == 2 && flag.starts_with('-');
            is_flag(argument, flag) || (is_short && argument.starts_with(flag))
        })
    }
}

/// Returns whether `argument` is `flag`, alone or with `=` and a value.
pub fn is_flag(argument: &str, flag: &str) -> bool {
    argument.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
}

/// This says whether the harness checks its permissions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Permissions {
    /// The checks are turned off, unless the arm's `args` choose a mode.
    #[default]
    Skip,
    /// The harness runs in the mode that its own settings choose, such as those in the overlay.
    Own,
}

/// An arm's own settings for starting its harness. They travel in the plan's copy of the manifest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ArmLaunch {
    /// These arguments are added to the manifest's command.
    pub args: Vec<String>,
    /// These variables are set after the manifest's.
    pub env: BTreeMap<String, String>,
    /// This says whether the harness checks its permissions.
    pub permissions: Permissions,
}

impl ArmLaunch {
    /// Returns whether the arm starts its harness exactly as the manifest says.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Describes the settings in words that follow "runs with". It leaves out the variables' values.
    pub fn describe(&self) -> String {
        let mut parts = Vec::new();
        if !self.args.is_empty() {
            parts.push(format!("the arguments {:?}", self.args));
        }
        if !self.env.is_empty() {
            let names: Vec<&str> = self.env.keys().map(String::as_str).collect();
            parts.push(format!("its own {}", names.join(", ")));
        }
        if self.permissions == Permissions::Own {
            parts.push("its own permission mode".to_owned());
        }
        parts.join(" and ")
    }
}
