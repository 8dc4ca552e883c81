//! This module reads and parses the files that one attempt left in the store.

use std::fmt::Display;

use canarygrid_scenarios::{Blob, Tree};
use canarygrid_store::{Attempt, AttemptFolder, TRANSCRIPT, TrialFolder, WIRE_LOG};
use canarygrid_transcript::Trajectory;
use canarygrid_wire::WireLog;

use crate::error::{EvidenceError, Result};

/// This is an attempt that has ended, with access to its files.
#[derive(Debug, Clone)]
pub struct StoredAttempt {
    /// This records how the attempt ended.
    pub attempt: Attempt,
    /// This holds the attempt's files.
    pub folder: AttemptFolder,
}

impl StoredAttempt {
    pub(crate) fn new(trial_folder: &TrialFolder, attempt: Attempt) -> Self {
        Self { folder: trial_folder.attempt(attempt.number), attempt }
    }

    /// Reads the transcript, and fills in how long the agent ran.
    pub fn transcript(&self) -> Result<Trajectory> {
        let bytes = self.open_required_file(TRANSCRIPT)?.to_vec();
        let bytes = bytes.map_err(|error| self.damaged_file(TRANSCRIPT, error))?;
        let mut transcript: Trajectory =
            serde_json::from_slice(&bytes).map_err(|error| self.damaged_file(TRANSCRIPT, error))?;
        transcript.extra.duration_ms = self.attempt.duration_ms;
        Ok(transcript)
    }

    /// Reads the gateway's record of the model calls.
    pub fn wire(&self) -> Result<WireLog> {
        WireLog::read(self.open_required_file(WIRE_LOG)?.reader())
            .map_err(|error| self.damaged_file(WIRE_LOG, error))
    }

    /// Reads a file as text, or returns `None` if the attempt has no such file.
    pub fn text(&self, file: &str) -> Result<Option<String>> {
        let bytes = self.folder.file(file)?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Reads those of the named files that the attempt has.
    pub fn files(&self, names: &[&str]) -> Result<Tree> {
        Ok(self.folder.files(|path| names.contains(&path))?)
    }

    fn open_required_file(&self, file: &str) -> Result<Blob> {
        self.folder.open_file(file)?.ok_or_else(|| self.damaged_file(file, "it is missing"))
    }

    fn damaged_file(&self, file: &str, problem: impl Display) -> EvidenceError {
        EvidenceError::Damaged {
            file: format!("{}/{file}", self.folder),
            problem: problem.to_string(),
        }
    }
}
