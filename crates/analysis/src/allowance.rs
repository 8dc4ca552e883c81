//! This module names the kinds of evidence that a user may allow a pass to lack.

use schemars::JsonSchema;
use serde::Deserialize;

/// A kind of evidence that a pass needs, unless it is allowed to be missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MissingEvidence {
    /// A scenario could not be compared, although both arms can play it.
    Scenarios,
    /// A trial has not run, or ended in an infrastructure error.
    Trials,
    /// A trial ran, but nothing says whether it succeeded.
    Grades,
    /// Calls, tokens or dollars are unknown in clearly more of the candidate's trials than of the baseline's.
    Metrics,
    /// The probes did not run on the candidate or did not finish, or an infrastructure error left one with no finding.
    Probes,
}

impl MissingEvidence {
    /// Returns a clause that names the flag and the setting which allow this evidence to be missing.
    pub(crate) fn explain_how_to_allow(self) -> String {
        let name = match self {
            Self::Scenarios => "scenarios",
            Self::Trials => "trials",
            Self::Grades => "grades",
            Self::Metrics => "metrics",
            Self::Probes => "probes",
        };
        format!(
            "to judge without them, give --allow-missing-{name}, or add {name} to gate.allow_missing"
        )
    }
}
