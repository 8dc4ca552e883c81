//! This module reads and writes the folder of one trial, and makes sure that it has one result.
//!
//! ```text
//! result.json     a copy of the record of the attempt that counts
//! saved.tar       the agent's work before grading; removed when there is a result
//! attempt-<n>/    one folder for each attempt
//! ```

use canarygrid_scenarios::{Blob, Tree};
use canarygrid_wire::{Charge, Spend};

use crate::location::Location;
use crate::{Attempt, AttemptFolder, StoreError};

pub(crate) const RESULT: &str = "result.json";
pub(crate) const SAVED_WORK: &str = "saved.tar";
pub(crate) const ATTEMPT_PREFIX: &str = "attempt-";

/// The folder of one trial. Every method that returns a `Result` blocks.
#[derive(Debug, Clone)]
pub struct TrialFolder {
    pub(crate) location: Location,
}

impl TrialFolder {
    /// Reads the trial's result, or returns `None` if it has none yet.
    pub fn result(&self) -> Result<Option<Attempt>, StoreError> {
        self.location.join(RESULT).read_record()
    }

    /// Returns the folder of the attempt with this number, which need not exist yet.
    pub fn attempt(&self, number: u32) -> AttemptFolder {
        let location = self.location.join(&format!("{ATTEMPT_PREFIX}{number}"));
        AttemptFolder { location, number }
    }

    /// Lists every attempt that has begun, in order.
    pub fn attempts(&self) -> Result<Vec<AttemptFolder>, StoreError> {
        let numbers = self.location.list_numbers(ATTEMPT_PREFIX)?;
        Ok(numbers.into_iter().map(|number| self.attempt(number)).collect())
    }

    /// Reads every attempt that has ended, in order.
    pub fn ended(&self) -> Result<Vec<Attempt>, StoreError> {
        let mut ended = Vec::new();
        for folder in self.attempts()? {
            ended.extend(folder.end()?);
        }
        Ok(ended)
    }

    /// Returns what was spent on each run of the agent, except the one whose work `result` grades.
    pub fn discarded(ended: &[Attempt], result: Option<&Attempt>) -> Vec<Spend> {
        Self::list_discarded(ended, result).map(|attempt| attempt.spend).collect()
    }

    /// Returns each attempt in which the agent ran, except the one whose work `result` grades.
    pub fn list_discarded<'a>(
        ended: &'a [Attempt],
        result: Option<&Attempt>,
    ) -> impl Iterator<Item = &'a Attempt> + use<'a> {
        let graded_attempt = result.map(|result| result.work_of.unwrap_or(result.number));
        ended.iter().filter(move |attempt| {
            attempt.work_of.is_none() && Some(attempt.number) != graded_attempt
        })
    }

    /// Ends an attempt and stores its files. Unless the attempt is an infrastructure error, it
    /// becomes the trial's result if there is none yet.
    ///
    /// Returns the record that is stored. An attempt ends only once, so if it was given up for lost,
    /// that earlier record is returned and nothing changes. Repeating a call completes whatever the
    /// first call left undone.
    pub fn record(&self, attempt: &Attempt, files: &Tree) -> Result<Attempt, StoreError> {
        let folder = self.attempt(attempt.number);

        // The record goes first, so that the money spent is known even if the files fill the disk.
        if !folder.create_end(attempt)?
            && let Some(earlier) = folder.end()?
            && earlier != *attempt
        {
            return Ok(earlier);
        }
        folder.put_files(files)?;

        let can_be_result = !attempt.outcome.is_infra_error();
        if can_be_result {
            self.location.join(RESULT).create_record(attempt)?;
        }

        if attempt.charged != Charge::default() {
            folder.remove_spent()?;
        }
        if can_be_result && self.has_saved_work()? {
            self.location.join(SAVED_WORK).remove()?;
        }
        Ok(attempt.clone())
    }

    /// Stores an agent's packed work, so that a later attempt has only to grade it. Nothing is
    /// stored if the attempt has ended, or if there is saved work already.
    pub fn save_work(&self, attempt: u32, packed: &[u8]) -> Result<(), StoreError> {
        self.save_work_blob(attempt, &packed.to_vec().into())
    }

    /// Does the same as [`Self::save_work`], without holding the work in memory.
    pub fn save_work_blob(&self, attempt: u32, packed: &Blob) -> Result<(), StoreError> {
        if self.attempt(attempt).end()?.is_none() {
            self.location.join(SAVED_WORK).create_from_blob(packed)?;
        }
        Ok(())
    }

    /// Returns whether an attempt has saved the agent's work.
    pub fn has_saved_work(&self) -> Result<bool, StoreError> {
        self.location.join(SAVED_WORK).is_file()
    }

    /// Reads the agent's packed work, or returns `None` if none is saved.
    pub fn saved_work(&self) -> Result<Option<Vec<u8>>, StoreError> {
        self.location.join(SAVED_WORK).read()
    }

    /// Does the same as [`Self::saved_work`], without holding the work in memory.
    pub fn open_saved_work(&self) -> Result<Option<Blob>, StoreError> {
        self.location.join(SAVED_WORK).open()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{InfraError, Outcome};

    /// Ends the attempt with this number, and returns the outcome that is stored.
    fn record(trial: &TrialFolder, number: u32, outcome: Outcome) -> Outcome {
        let mut attempt = Attempt::new(outcome);
        attempt.number = number;
        trial.record(&attempt, &Tree::default()).unwrap().outcome
    }

    #[test]
    fn the_first_scored_attempt_is_the_only_result() {
        let root = tempfile::tempdir().unwrap();
        let trial = TrialFolder { location: Location::Disk(root.path().into()) };

        record(&trial, 1, Outcome::infra_error(InfraError::Provider, "down"));
        record(&trial, 2, Outcome::Passed);
        record(&trial, 3, Outcome::Unsupported { detail: "late".into() });

        let result = trial.result().unwrap().unwrap();
        assert_eq!(result.number, 2);
        assert_eq!(result.outcome, Outcome::Passed);
        assert_eq!(trial.ended().unwrap().len(), 3);
    }

    #[test]
    fn an_attempt_given_up_for_lost_cannot_become_the_result() {
        let root = tempfile::tempdir().unwrap();
        let trial = TrialFolder { location: Location::Disk(root.path().into()) };

        let lost = record(&trial, 1, Outcome::infra_error(InfraError::WorkerLost, "frozen"));

        assert_eq!(record(&trial, 1, Outcome::Passed), lost);
        assert_eq!(trial.result().unwrap(), None);
    }
}
