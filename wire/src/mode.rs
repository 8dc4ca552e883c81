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
}

impl Mode {
    pub const ALL: [Self; 2] = [Self::Scripted, Self::Live];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scripted => "scripted",
            Self::Live => "live",
        }
    }
}
