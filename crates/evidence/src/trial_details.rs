//! This module gathers everything that a report or the dashboard shows about one trial.

use canarygrid_analysis::{CacheTokens, Mask, Prices, TrialRow};
use canarygrid_store::{Attempt, CHECK_LOG, PATCH, TRANSCRIPT, Trial, WIRE_LOG};
use canarygrid_transcript::Trajectory;
use canarygrid_wire::WireLog;
use serde::Serialize;

use crate::error::Result;
use crate::event::TimelineEvent;
use crate::run::{Run, build_noise_mask};
use crate::timeline::build_timeline;

/// This is everything that is shown about one trial.
///
/// The fields after `attempts` describe the attempt that counts or, if there is none, the last one.
#[derive(Debug, Clone, Serialize)]
pub struct TrialDetails {
    /// This is the trial's row, with its measures.
    pub trial: TrialRow,
    /// These tokens of the attempt that counts went through the cache.
    pub cache_tokens: Option<CacheTokens>,
    /// These are all the attempts that ended.
    pub attempts: Vec<Attempt>,
    /// The events are not serialized here, because a page sends only those that it shows.
    #[serde(skip)]
    pub events: Vec<TimelineEvent>,
    /// This is the diff of what the agent changed.
    pub patch: Option<String>,
    /// This is what the success check printed.
    pub grader_output: Option<String>,
    /// This is what the judge model said.
    pub judgement: Option<String>,
    /// These are the paths of the attempt's stored files.
    pub files: Vec<String>,
    /// This hides the noise in tool results when two trials are aligned.
    #[serde(skip)]
    pub(crate) mask: Mask,
}

impl TrialDetails {
    pub(crate) fn without_attempts(trial: TrialRow, mask: Mask) -> Self {
        Self {
            trial,
            cache_tokens: None,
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
    /// Reads the details of a trial, or returns `None` if it is not in the plan.
    pub fn trial_details(&self, trial: &Trial, prices: &Prices) -> Result<Option<TrialDetails>> {
        let Some(stored) = self.find_stored_trial(trial)? else { return Ok(None) };
        let result_transcript = stored.transcript()?;
        let mut row = stored.into_measured_row(result_transcript.as_ref(), prices);
        if let Some(planned) = self.plan.scenario(&trial.scenario) {
            row.add_scenario_aliases(&self.scenario_facts(planned)?.aliases);
        }
        let mask = self.plan.arm(&trial.arm).map(build_noise_mask).unwrap_or_default();

        let mut details = TrialDetails::without_attempts(row, mask);
        if let Some(transcript) = &result_transcript {
            details.cache_tokens = CacheTokens::of(transcript, self.plan.mode);
        }
        details.attempts = self.folder.trial(trial).ended()?;
        let Some(attempt) = self.final_attempt(trial)? else { return Ok(Some(details)) };

        // An attempt that ended in an infrastructure error has only some of its files.
        let files = attempt.folder.file_paths()?;
        let has_transcript = files.iter().any(|file| file == TRANSCRIPT);
        let has_wire_log = files.iter().any(|file| file == WIRE_LOG);
        let transcript = match result_transcript {
            Some(transcript) => transcript,
            None if has_transcript => attempt.transcript()?,
            None => Trajectory::default(),
        };
        let wire = if has_wire_log { attempt.wire()? } else { WireLog::default() };

        details.events = build_timeline(&transcript, wire.calls());
        details.patch = attempt.text(PATCH)?;
        details.grader_output = attempt.text(CHECK_LOG)?;
        details.judgement = attempt.attempt.judgement;
        details.files = files;
        Ok(Some(details))
    }
}
