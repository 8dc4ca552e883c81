//! This module opens a run folder, and looks up its inputs and attempts.
//!
//! [`Run`] has more methods in `stored_trial.rs`, `sides.rs` and `trial_details.rs`.

use canarygrid_analysis::{InterimAnalysis, Mask};
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Plan, PlannedScenario, RunFolder, Trial};

use crate::error::{EvidenceError, Result};
use crate::stored_attempt::StoredAttempt;

/// This is a stored run, which may still be in progress.
#[derive(Debug, Clone)]
pub struct Run {
    /// This is where the run is stored.
    pub folder: RunFolder,
    /// This lists the run's arms, scenarios and number of trials.
    pub plan: Plan,
}

impl Run {
    /// Opens a run by reading its plan.
    pub fn open(folder: RunFolder) -> Result<Self> {
        match folder.plan()? {
            Some(plan) => Ok(Self { folder, plan }),
            None => Err(EvidenceError::NoPlan(folder.to_string())),
        }
    }

    /// Unpacks the files that the plan refers to by this digest.
    pub fn input(&self, digest: &Digest) -> Result<Tree> {
        let Some(archive) = self.folder.open_input(digest)? else {
            let run = self.folder.to_string();
            return Err(EvidenceError::MissingInput { run, digest: digest.clone() });
        };
        Ok(Tree::unpack_blob(&archive)?)
    }

    /// Reads a scenario as it was when the run was planned.
    pub fn scenario(&self, planned: &PlannedScenario) -> Result<Scenario> {
        Ok(Scenario::from_files(&planned.name, self.input(&planned.files)?)?)
    }

    /// Returns the number and the result of each trial of one arm and scenario that has a result.
    pub fn results(
        &self,
        arm: &str,
        scenario: &str,
    ) -> impl Iterator<Item = Result<(u32, StoredAttempt)>> {
        (1..=self.plan.trials).filter_map(move |number| {
            let trial = Trial { arm: arm.to_owned(), scenario: scenario.to_owned(), number };
            match self.read_result(&trial) {
                Ok(Some(result)) => Some(Ok((number, result))),
                Ok(None) => None,
                Err(error) => Some(Err(error)),
            }
        })
    }

    /// Returns the trial's result or, if it has none, its last attempt that ended.
    pub fn final_attempt(&self, trial: &Trial) -> Result<Option<StoredAttempt>> {
        if let Some(result) = self.read_result(trial)? {
            return Ok(Some(result));
        }
        let folder = self.folder.trial(trial);
        Ok(folder.ended()?.pop().map(|attempt| StoredAttempt::new(&folder, attempt)))
    }

    /// Returns the look at which a gate stopped this run or left it inconclusive, so that the run
    /// can be judged again as strictly as it was then. Returns `None` if there was no such look.
    pub fn deciding_look(&self) -> Result<Option<InterimAnalysis>> {
        let Some(rounds) = self.folder.stopped_after()?.or(self.folder.last_look()?) else {
            return Ok(None);
        };
        Ok(InterimAnalysis::schedule(self.plan.trials)
            .into_iter()
            .find(|look| look.trials == rounds))
    }

    /// Returns the attempt that counts for the trial, if there is one yet.
    pub(crate) fn read_result(&self, trial: &Trial) -> Result<Option<StoredAttempt>> {
        let folder = self.folder.trial(trial);
        Ok(folder.result()?.map(|attempt| StoredAttempt::new(&folder, attempt)))
    }
}

/// Builds the mask that hides the parts of a harness's text that change from one trial to the next.
pub(crate) fn build_noise_mask(arm: &Arm) -> Mask {
    Mask::new(&arm.manifest.masks.noise, arm.version.as_deref())
}
