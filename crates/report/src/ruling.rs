//! A verdict as a reader is told it.

use canarygrid_analysis::{Comparison, Tier, Verdict};
use serde::{Deserialize, Serialize};

/// Ordered so that the one most worth a look is the maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Pass,
    Inconclusive,
    /// One harness is not a regression of another.
    Different,
    Regression,
}

impl Ruling {
    pub fn of(comparison: &Comparison) -> Self {
        let across_harnesses = comparison.baseline.harness != comparison.candidate.harness;
        match comparison.verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Regression if across_harnesses => Self::Different,
            Verdict::Regression => Self::Regression,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Different => "different",
            Self::Regression => "regression",
        }
    }

    pub(crate) fn tier(self) -> Tier {
        match self {
            Self::Pass => Tier::Green,
            Self::Inconclusive => Tier::Yellow,
            Self::Different | Self::Regression => Tier::Red,
        }
    }
}
