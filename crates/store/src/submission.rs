//! This module stores submissions. A submission is one stretch of work on a run.
//!
//! Submitting a run begins the first one. Resuming the run, or asking for a gate's next rounds,
//! begins another. The coordinator writes these files for each:
//!
//! ```text
//! terms.json    the run options, written when the submission begins
//! demands.json  what the run would use of a worker, unless the plan alone says that
//! end.json      written when it ends
//! ```

use std::collections::BTreeSet;

use canarygrid_clock::Clock;
use canarygrid_transcript::Prices;
use canarygrid_wire::Budget;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::{Demands, ReadJsonError, Requirement, StoreError, strict_json};

const OPTIONS: &str = "terms.json";
const DEMANDS: &str = "demands.json";
const END: &str = "end.json";

/// The choices that may differ between the submissions of one plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    /// How many rounds to run, counted from the first. Zero stands for all of them.
    pub rounds: u32,
    /// Workers take the run with the highest priority first.
    pub priority: i32,
    /// What the run may spend.
    pub budget: Budget,
    /// The prices by which its spending is counted.
    pub prices: Prices,
    /// The run's requirements. The coordinator adds those that follow from the plan.
    pub needs: BTreeSet<Requirement>,
}

/// The fields of [`RunOptions`] for strict reading. That type cannot refuse unknown fields itself,
/// because programs use it to read the stored file, which has a `format` too.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StrictRunOptions {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    /// A coordinator adds this to an assignment. If a client sends it, it has no effect.
    #[serde(rename = "submitter")]
    _submitter: IgnoredAny,
    rounds: u32,
    priority: i32,
    budget: Budget,
    prices: Prices,
    needs: BTreeSet<Requirement>,
}

impl RunOptions {
    /// Reads run options, and refuses any field that this release does not know.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, ReadJsonError> {
        let StrictRunOptions { rounds, priority, budget, prices, needs, .. } =
            strict_json::parse("the run options", json.as_ref())?;
        Ok(Self { rounds, priority, budget, prices, needs })
    }

    /// Returns whether these options include the first `rounds` rounds. Zero stands for all of them.
    pub fn covers(&self, rounds: u32) -> bool {
        self.rounds == 0 || (1..=self.rounds).contains(&rounds)
    }
}

/// The record of how a submission ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SubmissionEnd {
    /// When it ended.
    pub at: Timestamp,
    /// Why it ended before its trials did, or `None` if they all ended.
    pub halt: Option<Halt>,
}

/// Why a submission stops before its trials have ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    /// A client cancelled the run.
    Cancelled,
    /// The run has spent its budget.
    BudgetSpent,
    /// The run cannot go on, for the reason given: results cannot be stored, or a key is refused.
    Failed(String),
}

/// The folder of one submission. Every method blocks.
#[derive(Debug, Clone)]
pub struct SubmissionFolder {
    pub(crate) location: Location,
    /// Submissions are counted from 1 within their run.
    pub number: u32,
}

impl SubmissionFolder {
    /// Begins the submission by storing its options. Returns `false` if it had begun already.
    pub fn begin(&self, options: &RunOptions) -> Result<bool, StoreError> {
        self.location.join(OPTIONS).create_record(options)
    }

    /// Reads the submission's options, or returns `None` if it has not begun.
    pub fn options(&self) -> Result<Option<RunOptions>, StoreError> {
        let file = self.location.join(OPTIONS);
        let Some(json) = file.read_record_bytes()? else { return Ok(None) };
        let options = RunOptions::from_json(json)
            .map_err(|error| StoreError::from_json_error(file.to_string(), error))?;
        Ok(Some(options))
    }

    /// Stores the submission's demands, unless it has some already. Call this before `begin`.
    pub fn put_demands(&self, demands: &Demands) -> Result<(), StoreError> {
        self.location.join(DEMANDS).create_record(demands)?;
        Ok(())
    }

    /// Reads the submission's demands, or returns `None` if none are stored.
    pub fn demands(&self) -> Result<Option<Demands>, StoreError> {
        self.location.join(DEMANDS).read_record()
    }

    /// Ends the submission at the time of the system's clock, unless it has ended already.
    pub fn close(&self, halt: Option<Halt>) -> Result<(), StoreError> {
        self.close_at(halt, Clock::system().now())
    }

    /// Ends the submission at the time `at`, unless it has ended already.
    pub fn close_at(&self, halt: Option<Halt>, at: Timestamp) -> Result<(), StoreError> {
        self.location.join(END).create_record(&SubmissionEnd { at, halt })?;
        Ok(())
    }

    /// Reads how the submission ended, or returns `None` if it has not.
    pub fn end(&self) -> Result<Option<SubmissionEnd>, StoreError> {
        self.location.join(END).read_record()
    }
}
