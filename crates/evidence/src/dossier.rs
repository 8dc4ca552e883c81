//! Everything that is shown of one trial.

use canarygrid_analysis::{Mask, Prices, TrialRow};
use canarygrid_store::{Attempt, CHECK_LOG, PATCH, TRANSCRIPT, Trial, WIRE_LOG};
use canarygrid_transcript::Trajectory;
use serde::Serialize;

use crate::error::Result;
use crate::run::noise_mask;
use crate::timeline::timeline;
use crate::{Event, Evidence, Run};

#[derive(Debug, Clone, Serialize)]
pub struct TrialDetails {
    pub trial: TrialRow,
    /// Every attempt that ended. The rest describes the one that counts, or else the last.
    pub attempts: Vec<Attempt>,
    /// A page gives only those that it shows.
    #[serde(skip)]
    pub events: Vec<Event>,
    pub patch: Option<String>,
    pub grader_output: Option<String>,
    /// What the judge model said.
    pub judgement: Option<String>,
    pub files: Vec<String>,
    #[serde(skip)]
    pub(crate) mask: Mask,
}

impl TrialDetails {
    pub(crate) fn empty(trial: TrialRow, mask: Mask) -> Self {
        Self {
            trial,
            attempts: Vec::new(),
            events: Vec::new(),
            patch: None,
            grader_output: None,
            judgement: None,
            files: Vec::new(),
            mask,
        }
    }
}

impl Run {
    /// `None` for a trial that is not in the plan.
    pub fn dossier(&self, trial: &Trial, prices: &Prices) -> Result<Option<TrialDetails>> {
        let Some(stored) = self.stored_trial(trial)? else { return Ok(None) };
        let transcript = stored.transcript()?;
        let mask = self.plan.arm(&trial.arm).map(noise_mask).unwrap_or_default();
        let mut dossier = TrialDetails::empty(stored.measured(transcript.as_ref(), prices), mask);
        dossier.attempts = self.folder.trial(trial).ended()?;
        let Some(evidence) = self.last_word(trial)? else { return Ok(Some(dossier)) };

        dossier.files = evidence.folder.file_paths()?;
        // An attempt that broke down has only some of its files.
        let has = |name: &str| dossier.files.iter().any(|file| file == name);
        let transcript = match transcript {
            Some(transcript) => transcript,
            None if has(TRANSCRIPT) => evidence.transcript()?,
            None => Trajectory::default(),
        };
        let wire = has(WIRE_LOG).then(|| evidence.wire()).transpose()?.unwrap_or_default();
        Ok(Some(TrialDetails {
            events: timeline(&transcript, wire.calls()),
            patch: evidence.text(PATCH)?,
            grader_output: evidence.text(CHECK_LOG)?,
            judgement: evidence.attempt.judgement,
            ..dossier
        }))
    }

    /// The trial's result, or with none, its last attempt.
    pub fn last_word(&self, trial: &Trial) -> Result<Option<Evidence>> {
        let folder = self.folder.trial(trial);
        let attempt = match folder.result()? {
            Some(result) => Some(result),
            None => folder.ended()?.pop(),
        };
        Ok(attempt.map(|attempt| Evidence::of(&folder, attempt)))
    }
}
