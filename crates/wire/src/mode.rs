//! This module defines the mode of a run, which chooses the gateway's back end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The mode says where a run's model replies come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A scripted model plays each scenario's reference solution, at no cost.
    #[default]
    Scripted,
    /// Each call is forwarded to a real provider.
    Live,
    /// The replies that an earlier run recorded are served again, at no cost.
    Replay,
}

impl Mode {
    /// This array lists every mode.
    pub const ALL: [Self; 3] = [Self::Scripted, Self::Live, Self::Replay];

    /// Returns the mode's name as users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scripted => "scripted",
            Self::Live => "live",
            Self::Replay => "replay",
        }
    }
}
