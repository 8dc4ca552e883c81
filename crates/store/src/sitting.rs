//! A sitting is one submission of a run. Resuming, or a gate's next rounds, starts another.

use std::collections::BTreeSet;

use canarygrid_transcript::Prices;
use canarygrid_wire::Budget;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::{Requirement, StoreError};

const TERMS: &str = "terms.json";
const END: &str = "end.json";

#[derive(Debug, Clone)]
pub struct SubmissionFolder {
    pub(crate) place: Location,
    /// Counted from 1.
    pub number: u32,
}

/// What may differ between the sittings of one plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    /// Only the first so many trials of each scenario and arm. 0 means all.
    pub rounds: u32,
    /// The highest goes first.
    pub priority: i32,
    pub budget: Budget,
    pub prices: Prices,
    /// What a worker must offer. The coordinator adds those that follow from the plan.
    pub needs: BTreeSet<Requirement>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct End {
    pub at: Timestamp,
    /// Why it ended before its trials did.
    pub halt: Option<Halt>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Cancelled,
    BudgetSpent,
    /// Results could not be stored, so no more is spent.
    Failed(String),
}

impl RunOptions {
    pub fn covers(&self, rounds: u32) -> bool {
        self.rounds == 0 || (1..=self.rounds).contains(&rounds)
    }
}

impl SubmissionFolder {
    /// Gives `false` if it had begun already.
    pub fn begin(&self, terms: &RunOptions) -> Result<bool, StoreError> {
        self.place.join(TERMS).create_record(terms)
    }

    pub fn terms(&self) -> Result<Option<RunOptions>, StoreError> {
        self.place.join(TERMS).record()
    }

    /// The first ending stands.
    pub fn close(&self, halt: Option<Halt>) -> Result<(), StoreError> {
        self.place.join(END).create_record(&End { at: Timestamp::now(), halt }).map(drop)
    }

    pub fn end(&self) -> Result<Option<End>, StoreError> {
        self.place.join(END).record()
    }
}
