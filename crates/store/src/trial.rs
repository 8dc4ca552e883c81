//! This module defines the key that identifies a trial in a plan, in the queue and in the store.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One arm attempting one scenario once.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    /// The name of the arm.
    pub arm: String,
    /// The name of the scenario.
    pub scenario: String,
    /// The round that the trial belongs to. Rounds are counted from 1.
    pub number: u32,
}

impl Trial {
    /// Returns a name for the trial that is unique within its run.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.arm, self.scenario, self.number)
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} on {} (trial {})", self.arm, self.scenario, self.number)
    }
}
