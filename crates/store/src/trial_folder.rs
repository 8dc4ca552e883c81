//! The layout of one trial.
//!
//! ```text
//! result.json
//! saved.tar                  until there is a result
//! attempt-<n>/start.json
//! attempt-<n>/spent.json     until it ends
//! attempt-<n>/attempt.json, and the attempt's files
//! ```

use std::fmt;
use std::path::Path;

use canarygrid_scenarios::{Entry, Tree};
use canarygrid_wire::{Charge, Spend};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::location::Location;
use crate::{Attempt, StoreError};

pub const TRANSCRIPT: &str = "transcript.json";
pub const WIRE_LOG: &str = "wire.jsonl";
pub const ATTEMPT: &str = "attempt.json";
pub const CHECK_LOG: &str = "check.log";
pub const FINAL_MESSAGE: &str = "final-message.txt";
pub const PATCH: &str = "patch.diff";

pub(crate) const RESULT: &str = "result.json";
const SAVED: &str = "saved.tar";
const START: &str = "start.json";
const SPENT: &str = "spent.json";

#[derive(Debug, Clone)]
pub struct TrialFolder(pub(crate) Location);

#[derive(Debug, Clone)]
pub struct AttemptFolder {
    place: Location,
    /// Counted from 1.
    pub number: u32,
}

/// Who was given an attempt. A lease can be rebuilt from it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub sitting: u32,
    pub worker: String,
    /// Tells the worker's process from an earlier one of the same name.
    pub worker_id: String,
    pub at: Timestamp,
}

/// Whether a path within a run is of a file that may yet change or go.
pub(crate) fn is_provisional(path: &str) -> bool {
    let parts: Vec<&str> = path.split('/').collect();
    matches!(parts[..], ["trials", _, _, _, SAVED] | ["trials", _, _, _, _, SPENT])
}

impl TrialFolder {
    pub fn result(&self) -> Result<Option<Attempt>, StoreError> {
        self.0.join(RESULT).record()
    }

    pub fn attempt(&self, number: u32) -> AttemptFolder {
        AttemptFolder { place: self.0.join(&format!("attempt-{number}")), number }
    }

    /// Every attempt that began, in order.
    pub fn attempts(&self) -> Result<Vec<AttemptFolder>, StoreError> {
        Ok(self.0.numbered("attempt-")?.into_iter().map(|number| self.attempt(number)).collect())
    }

    /// Every attempt that ended, in order.
    pub fn ended(&self) -> Result<Vec<Attempt>, StoreError> {
        self.attempts()?.iter().filter_map(|attempt| attempt.end().transpose()).collect()
    }

    /// What was spent on each run of the agent other than the one that `result` grades.
    pub fn discarded(ended: &[Attempt], result: Option<&Attempt>) -> Vec<Spend> {
        let kept = result.map(|result| result.work_of.unwrap_or(result.number));
        let is_discarded = |it: &&Attempt| it.work_of.is_none() && Some(it.number) != kept;
        ended.iter().filter(is_discarded).map(|attempt| attempt.spend).collect()
    }

    /// Ends an attempt, and gives the ending that stands: an attempt that was given up for lost
    /// cannot be ended again. Unless it broke down, it becomes the result if there is none yet.
    pub fn record(&self, attempt: &Attempt, files: &Tree) -> Result<Attempt, StoreError> {
        let folder = self.attempt(attempt.number);
        // First, so that the money spent is on record even if the disk fills.
        if !folder.place.join(ATTEMPT).create_record(attempt)?
            && let Some(standing) = folder.end()?.filter(|standing| standing != attempt)
        {
            return Ok(standing);
        }
        for (path, entry) in files.below("").filter(|(path, _)| *path != ATTEMPT) {
            if let Entry::File { bytes, .. } = entry {
                folder.place.inside(&path.to_string_lossy())?.create(bytes)?;
            }
        }
        if attempt.outcome.breakdown().is_none() {
            self.0.join(RESULT).create_record(attempt)?;
        }
        if attempt.charged != Charge::default() {
            folder.place.join(SPENT).remove()?;
        }
        if attempt.outcome.breakdown().is_none() && self.has_saved_work()? {
            self.0.join(SAVED).remove()?;
        }
        Ok(attempt.clone())
    }

    /// Keeps an agent's packed work, so that a later attempt has only to grade it.
    pub fn save_work(&self, attempt: u32, packed: &[u8]) -> Result<(), StoreError> {
        if self.attempt(attempt).end()?.is_none() {
            self.0.join(SAVED).create(packed)?;
        }
        Ok(())
    }

    pub fn has_saved_work(&self) -> Result<bool, StoreError> {
        self.0.join(SAVED).is_file()
    }

    pub fn saved_work(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.0.join(SAVED).read()
    }
}

impl AttemptFolder {
    /// Gives `false` if the attempt had begun already.
    pub fn begin(&self, start: &Start) -> Result<bool, StoreError> {
        self.place.join(START).create_record(start)
    }

    pub fn start(&self) -> Result<Option<Start>, StoreError> {
        self.place.join(START).record()
    }

    pub fn end(&self) -> Result<Option<Attempt>, StoreError> {
        self.place.join(ATTEMPT).record()
    }

    /// Kept as it grows, so that a worker's death hides no spending.
    pub fn note_spent(&self, so_far: Charge) -> Result<(), StoreError> {
        self.place.join(SPENT).replace_record(&so_far)
    }

    /// Of an attempt that has not ended.
    pub fn spent(&self) -> Result<Charge, StoreError> {
        Ok(self.place.join(SPENT).record()?.unwrap_or_default())
    }

    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.place.inside(path)?.read()
    }

    pub fn file_paths(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.place.files()?.into_iter().filter(|path| path != START && path != SPENT).collect())
    }

    /// The files whose paths `is_wanted` picks.
    pub fn files(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Tree, StoreError> {
        let mut files = Tree::default();
        for path in self.file_paths()?.into_iter().filter(|path| is_wanted(path)) {
            files.insert(&path, Entry::text(self.file(&path)?.unwrap_or_default()));
        }
        Ok(files)
    }

    /// `None` in a bucket.
    pub fn on_disk(&self) -> Option<&Path> {
        self.place.on_disk()
    }
}

impl fmt::Display for AttemptFolder {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.place.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{InfraError, Outcome};

    fn record(trial: &TrialFolder, number: u32, outcome: Outcome) -> Outcome {
        let mut attempt = Attempt::new(outcome);
        attempt.number = number;
        trial.record(&attempt, &Tree::default()).unwrap().outcome
    }

    #[test]
    fn the_first_scored_attempt_is_the_one_result() {
        let root = tempfile::tempdir().unwrap();
        let trial = TrialFolder(Location::Disk(root.path().into()));
        record(&trial, 1, Outcome::broke(InfraError::Provider, "down"));
        record(&trial, 2, Outcome::Passed);
        record(&trial, 3, Outcome::Unsupported { detail: "late".into() });
        let result = trial.result().unwrap().unwrap();
        assert_eq!((result.number, result.outcome), (2, Outcome::Passed));
        assert_eq!(trial.ended().unwrap().len(), 3);
    }

    #[test]
    fn an_attempt_given_up_for_lost_cannot_publish() {
        let root = tempfile::tempdir().unwrap();
        let trial = TrialFolder(Location::Disk(root.path().into()));
        let lost = record(&trial, 1, Outcome::broke(InfraError::WorkerLost, "frozen"));
        assert_eq!(record(&trial, 1, Outcome::Passed), lost);
        assert_eq!(trial.result().unwrap(), None);
    }
}
