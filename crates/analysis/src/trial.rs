//! One row of the trial table, which every source is read into.

use canarygrid_wire::Mode;
use jiff::Timestamp;

use crate::Measures;

#[derive(Debug, Clone, PartialEq)]
pub struct TrialRow {
    pub arm: String,
    pub scenario: String,
    pub trial: u32,
    pub status: Status,
    /// The class of a failure or an infrastructure error.
    pub reason: Option<String>,
    /// What happened, for a reader.
    pub detail: Option<String>,
    pub measures: Measures,
    pub mode: Mode,
    /// Rows that share one are copies of the same trial.
    pub trial_id: Option<String>,
    pub harness: Option<String>,
    pub version: Option<String>,
    pub model: Option<String>,
    pub scenario_digest: Option<String>,
    /// The kinds of the scripted steps that the harness could not perform.
    pub skipped_steps: Vec<String>,
    pub started_at: Option<Timestamp>,
    pub discarded: Discarded,
}

/// A trial's attempts that broke down or came second: paid for, and in none of its measures.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Discarded {
    pub attempts: u32,
    pub tokens: Option<f64>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed,
    Failed,
    /// It ran and was measured, but nothing says whether it succeeded.
    Ungraded,
    Unsupported,
    InfrastructureError,
    /// Planned, and not run yet.
    Pending,
}

impl TrialRow {
    /// The scenario of logs from everyday work, where no two sessions had the same task.
    pub const NO_SCENARIO: &str = "(no scenario)";

    /// A live trial about which nothing more is known.
    pub fn new(arm: &str, scenario: &str, trial: u32) -> Self {
        Self {
            arm: arm.to_owned(),
            scenario: scenario.to_owned(),
            trial,
            status: Status::Ungraded,
            reason: None,
            detail: None,
            measures: Measures::default(),
            mode: Mode::Live,
            trial_id: None,
            harness: None,
            version: None,
            model: None,
            scenario_digest: None,
            skipped_steps: Vec::new(),
            started_at: None,
            discarded: Discarded::default(),
        }
    }
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Passed,
        Self::Failed,
        Self::Ungraded,
        Self::Unsupported,
        Self::InfrastructureError,
        Self::Pending,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Ungraded => "ungraded",
            Self::Unsupported => "unsupported",
            Self::InfrastructureError => "infrastructure_error",
            Self::Pending => "pending",
        }
    }

    pub fn success(self) -> Option<bool> {
        matches!(self, Self::Passed | Self::Failed).then_some(self == Self::Passed)
    }

    /// Whether the trial's measures say something about the arm.
    pub fn is_scored(self) -> bool {
        matches!(self, Self::Passed | Self::Failed | Self::Ungraded)
    }
}
