//! This module defines the families of tool calls, which let calls be counted and compared across
//! harnesses whose tools have different names.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A tool call reads a file, searches, edits a file, runs some other shell command, or does
/// something else.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Read,
    Search,
    Edit,
    Shell,
    #[default]
    Other,
}

impl Family {
    /// This lists the families in the order in which reports show them.
    pub const ALL: [Self; 5] = [Self::Read, Self::Search, Self::Edit, Self::Shell, Self::Other];

    /// Returns the name that reports and files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Search => "search",
            Self::Edit => "edit",
            Self::Shell => "shell",
            Self::Other => "other",
        }
    }

    /// Returns true if the results of such calls are worth comparing between trials.
    ///
    /// The other families only confirm what they did, in words that change between versions.
    pub fn has_comparable_results(self) -> bool {
        matches!(self, Self::Read | Self::Search | Self::Shell)
    }
}
