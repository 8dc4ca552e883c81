//! This module defines a row of the trial table. Every source of trials is read into such rows.

use canarygrid_wire::Mode;
use jiff::Timestamp;

use crate::Measures;

/// Every `trial_id` that canarygrid makes starts with at least this many hexadecimal digits.
const MIN_UNIQUE_ID_DIGITS: usize = 24;

/// A row holds what is known about one trial, in which one arm attempted one scenario once.
#[derive(Debug, Clone, PartialEq)]
pub struct TrialRow {
    /// This is the name of the arm.
    pub arm: String,
    /// This is the name of the scenario.
    pub scenario: String,
    /// This number tells the trial from the arm's other trials of the scenario.
    pub trial: u32,
    /// This says how the trial ended.
    pub status: Status,
    /// This names the kind of failure or infrastructure error, if there was one.
    pub reason: Option<String>,
    /// This tells a reader what happened.
    pub detail: Option<String>,
    /// These were measured of the one attempt that counts.
    pub measures: Measures,
    /// This says where the model's replies came from.
    pub mode: Mode,
    /// Copies of one trial have the same identifier.
    pub trial_id: Option<String>,
    /// This is the name of the harness.
    pub harness: Option<String>,
    /// This is the version of the harness.
    pub version: Option<String>,
    /// This is the name of the model.
    pub model: Option<String>,
    /// This identifies the scenario's content, so that an edit to the scenario can be noticed.
    /// Aliases may follow the digest; [`Self::exact_scenario_digest`] returns it without them.
    pub scenario_digest: Option<String>,
    /// These are the kinds of the scripted steps that the harness could not perform.
    pub skipped_steps: Vec<String>,
    /// The trial started at this time.
    pub started_at: Option<Timestamp>,
    /// This is what the trial's other attempts used.
    pub discarded: DiscardedAttempts,
}

/// These attempts at a trial ended in an infrastructure error, or finished after the attempt that
/// counts. They were paid for, but they are in none of the trial's measures.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DiscardedAttempts {
    /// There were this many of them.
    pub attempts: u32,
    /// They used this many tokens together.
    pub tokens: Option<f64>,
    /// They cost this many US dollars together.
    pub cost_usd: Option<f64>,
}

/// A status says how a trial ended. Statuses that tell more about the arm are ordered first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The agent solved the scenario.
    Passed,
    /// The agent did not solve the scenario.
    Failed,
    /// The trial ran and was measured, but nothing says whether it succeeded.
    Ungraded,
    /// The harness cannot do what the scenario needs.
    Unsupported,
    /// The trial ended for a reason that is not the agent's.
    InfrastructureError,
    /// The trial is planned, and has not run yet.
    Pending,
}

impl TrialRow {
    /// This is the scenario of logs from everyday work, where no two sessions had the same task.
    pub const NO_SCENARIO: &str = "(no scenario)";

    /// Returns a live, ungraded trial about which nothing more is known.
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
            discarded: DiscardedAttempts::default(),
        }
    }

    /// Returns the text that all copies of this trial share, or `None` if it has no `trial_id`.
    ///
    /// An id that canarygrid made is unique everywhere. One that a user chose, such as `1`, may name
    /// another trial in another table, so it marks a copy only if the rows agree too.
    pub(crate) fn identity(&self) -> Option<String> {
        let id = self.trial_id.as_ref()?;
        if id.bytes().take_while(u8::is_ascii_hexdigit).count() >= MIN_UNIQUE_ID_DIGITS {
            return Some(id.clone());
        }
        Some(format!("{:?}", (id, &self.arm, &self.scenario, self.status, &self.measures.values)))
    }
}

impl Status {
    /// These are all the statuses, in order.
    pub const ALL: [Self; 6] = [
        Self::Passed,
        Self::Failed,
        Self::Ungraded,
        Self::Unsupported,
        Self::InfrastructureError,
        Self::Pending,
    ];

    /// Returns the name that reports, JSON and the trial table use.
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

    /// Returns whether the trial succeeded, or `None` if it was not graded.
    pub fn success(self) -> Option<bool> {
        match self {
            Self::Passed => Some(true),
            Self::Failed => Some(false),
            _ => None,
        }
    }

    /// Returns whether the trial's measures say something about the arm.
    pub fn is_scored(self) -> bool {
        matches!(self, Self::Passed | Self::Failed | Self::Ungraded)
    }
}
