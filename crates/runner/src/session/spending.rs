//! This module adds up what a live run has spent, so that the user can see it while the run goes on.

use std::collections::BTreeMap;

use canarygrid_store::{ATTEMPT, Attempt, Plan, RunFolder, StoreError, Trial};
use canarygrid_wire::Charge;

use crate::grid::{GridClient, GridError};

/// What the attempts of one run have spent, as its budget counts it. That includes retried attempts
/// and graders.
#[derive(Default)]
pub(super) struct Spending {
    pub(super) total: Charge,
    /// The number of each trial's last attempt that is in the total.
    last_counted: BTreeMap<Trial, u32>,
}

impl Spending {
    /// Adds up the attempts that have ended in `folder`.
    pub(super) fn read(folder: &RunFolder, plan: &Plan) -> Result<Self, StoreError> {
        let mut spending = Self::default();
        for trial in folder.begun_trials(plan)? {
            for attempt in folder.trial(&trial).ended()? {
                spending.count(&trial, &attempt);
            }
        }
        Ok(spending)
    }

    /// Adds the trial's attempts that have ended on the grid since the trial was last counted.
    pub(super) async fn fetch_new_attempts(
        &mut self,
        client: &GridClient,
        run: &str,
        trial: &Trial,
    ) -> Result<(), GridError> {
        loop {
            let number = self.last_counted.get(trial).map_or(1, |last| last + 1);
            let path = RunFolder::attempt_file_path(trial, number, ATTEMPT);
            match client.fetch_record::<Attempt>(run, &path).await? {
                Some(attempt) if attempt.number == number => self.count(trial, &attempt),
                _ => return Ok(()),
            }
        }
    }

    fn count(&mut self, trial: &Trial, attempt: &Attempt) {
        self.total += attempt.charged;
        self.last_counted.insert(trial.clone(), attempt.number);
    }
}
