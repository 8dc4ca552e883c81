//! What one attempt left behind.

use std::fmt::Display;

use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, AttemptFolder, TRANSCRIPT, TrialFolder, WIRE_LOG};
use canarygrid_transcript::Trajectory;
use canarygrid_wire::WireLog;

use crate::error::{EvidenceError, Result};

#[derive(Debug, Clone)]
pub struct Evidence {
    pub attempt: Attempt,
    pub folder: AttemptFolder,
}

impl Evidence {
    pub(crate) fn of(trial: &TrialFolder, attempt: Attempt) -> Self {
        Self { folder: trial.attempt(attempt.number), attempt }
    }

    pub fn transcript(&self) -> Result<Trajectory> {
        let mut transcript: Trajectory = serde_json::from_slice(&self.required(TRANSCRIPT)?)
            .map_err(self.damaged(TRANSCRIPT))?;
        transcript.extra.duration_ms = self.attempt.duration_ms;
        Ok(transcript)
    }

    pub fn wire(&self) -> Result<WireLog> {
        WireLog::from_jsonl(&String::from_utf8_lossy(&self.required(WIRE_LOG)?))
            .map_err(self.damaged(WIRE_LOG))
    }

    pub fn text(&self, file: &str) -> Result<Option<String>> {
        Ok(self.folder.file(file)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Those of the named files that the attempt has.
    pub fn files(&self, names: &[&str]) -> Result<Tree> {
        Ok(self.folder.files(|path| names.contains(&path))?)
    }

    fn required(&self, file: &str) -> Result<Vec<u8>> {
        self.folder.file(file)?.ok_or("it is missing").map_err(self.damaged(file))
    }

    fn damaged<E: Display>(&self, file: &str) -> impl Fn(E) -> EvidenceError {
        move |problem| EvidenceError::Damaged {
            file: format!("{}/{file}", self.folder),
            problem: problem.to_string(),
        }
    }
}
