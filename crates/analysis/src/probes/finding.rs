//! This module defines what one probe found on one arm.

use serde::{Deserialize, Serialize};

use super::check::ProbeCheck;

/// What one probe found on one arm, in each of its trials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeFinding {
    /// The user selects the probe by this name.
    pub probe: String,
    /// This is the part of the harness that the probe examines.
    pub area: String,
    /// These few words say what the probe tries, such as "one 500".
    pub question: String,
    /// The sentence about a regression starts with these words, such as "A hook's output is cut".
    pub loss: String,
    /// This names the content of the probe. Findings with different digests are not compared.
    pub digest: String,
    /// This is true if the probe exists because the arm's overlay declares something.
    pub is_declared: bool,
    /// This is true if the team wrote the probe.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_own: bool,
    /// There is one reading for each trial. A changed finding has been repeated, and has several.
    pub readings: Vec<ProbeReading>,
}

/// What one trial of a probe showed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeReading {
    /// This sums up the trial in a few words.
    pub answer: ProbeAnswer,
    /// This is empty if the probe was not run, or if an infrastructure error left nothing to check.
    pub checks: Vec<ProbeCheck>,
}

/// A probe's answer for one arm.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "finding", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProbeAnswer {
    /// The probe found this.
    Measured(String),
    /// The harness lacks what the probe examines, for this reason.
    DoesNotApply(String),
    /// The trial ended with an infrastructure error, or never came to what the probe examines.
    Unknown(String),
}

impl ProbeAnswer {
    /// Returns the answer as a table shows it.
    pub fn describe(&self) -> String {
        match self {
            Self::Measured(text) => text.clone(),
            Self::DoesNotApply(reason) => format!("n/a: {reason}"),
            Self::Unknown(reason) => format!("unknown: {reason}"),
        }
    }
}

impl ProbeReading {
    /// Creates a reading.
    pub fn new(answer: ProbeAnswer, checks: Vec<ProbeCheck>) -> Self {
        Self { answer, checks }
    }

    /// Returns whether the trial told nothing, through no fault of the harness.
    pub fn is_lost(&self) -> bool {
        matches!(self.answer, ProbeAnswer::Unknown(_)) && self.checks.is_empty()
    }

    pub(super) fn is_measured(&self) -> bool {
        matches!(self.answer, ProbeAnswer::Measured(_))
    }

    /// Returns the first check that is worse here than in `before`: that one's and then this one's.
    pub(super) fn find_loss_from<'a>(&'a self, before: &'a Self) -> Option<[&'a ProbeCheck; 2]> {
        let mut pairs = before.checks.iter().zip(&self.checks);
        pairs.find(|(old, new)| new.is_worse_than(old)).map(|(old, new)| [old, new])
    }
}

impl ProbeFinding {
    /// Returns the answer of the first trial that told something, or else of the first trial.
    pub fn answer(&self) -> Option<&ProbeAnswer> {
        let reading = self.usable_readings().next().or(self.readings.first())?;
        Some(&reading.answer)
    }

    /// Returns whether any trial missed a right answer.
    pub fn misses(&self) -> bool {
        self.readings.iter().flat_map(|reading| &reading.checks).any(ProbeCheck::is_unmet)
    }

    pub(super) fn usable_readings(&self) -> impl Iterator<Item = &ProbeReading> {
        self.readings.iter().filter(|reading| !reading.is_lost())
    }

    /// Returns the answers of all the trials, with each different one named once.
    pub(super) fn describe(&self) -> String {
        let mut answers: Vec<String> = Vec::new();
        for reading in &self.readings {
            let answer = reading.answer.describe();
            if !answers.contains(&answer) {
                answers.push(answer);
            }
        }
        answers.join(" or ")
    }
}
