//! This module names the verdicts that a comparison can reach, and the rules that can reach them.

use serde::Serialize;

/// A verdict says whether a candidate is safe to take. Verdicts are ordered from best to worst, so
/// the worst of several is their maximum.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The trials show that nothing got worse by enough to matter.
    Pass,
    /// The trials show neither a pass nor a regression.
    Inconclusive,
    /// Something got worse by enough to block.
    Regression,
}

impl Verdict {
    /// Returns the name that reports and JSON use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Regression => "regression",
        }
    }
}

/// A rule is a way of deciding a verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// Statistical tests decide. They allow for the noise of live trials.
    Gate,
    /// Fixed thresholds decide, and a red tier is a regression.
    Tiers,
}
