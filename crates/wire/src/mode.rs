//! Where a run's model replies come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Plays each scenario's reference solution, at no cost.
    #[default]
    Scripted,
    /// Forwards to a real provider.
    Live,
    /// Serves the replies that an earlier run recorded, at no cost.
    Replay,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Scripted, Self::Live, Self::Replay];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scripted => "scripted",
            Self::Live => "live",
            Self::Replay => "replay",
        }
    }
}
