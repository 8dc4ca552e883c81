//! This module keeps earlier names of public items, so that programs written against them still build.

use canarygrid_wire::Usage;
use jiff::Timestamp;
use serde::Serialize;

pub use crate::LogWarning as Warning;
pub use crate::ParseLogError as CaptureError;
use crate::{Family, LogFormat, Prices, Session, Speaker, Step, Trajectory, parse_log};

/// This is what [`read_capture`] finds in one log. [`ParsedLog`](crate::ParsedLog) supersedes it.
#[derive(Debug)]
pub struct Capture {
    /// This is the format that the log was recognized as.
    pub format: CaptureFormat,
    /// These are the sessions in which the model replied.
    pub sessions: Vec<Session>,
    /// These say what was skipped.
    pub warnings: Vec<Warning>,
}

/// These are the formats that [`read_capture`] reads. The list is closed, because a new variant
/// would break programs that match on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CaptureFormat {
    AiderHistory,
    Atif,
    ClaudeCode,
    CodexExec,
    CodexRollout,
    Cursor,
}

/// Parses a log as [`parse_log`] does, but only in the formats that [`CaptureFormat`] lists.
pub fn read_capture(text: &str) -> Result<Capture, CaptureError> {
    let log = parse_log(text)?;
    let format = match log.format_name() {
        "aider-history" => CaptureFormat::AiderHistory,
        "atif" => CaptureFormat::Atif,
        "claude-code" => CaptureFormat::ClaudeCode,
        "codex-exec" => CaptureFormat::CodexExec,
        "codex-rollout" => CaptureFormat::CodexRollout,
        "cursor" => CaptureFormat::Cursor,
        _ => return Err(CaptureError::Unrecognized),
    };
    Ok(Capture { format, sessions: log.sessions, warnings: log.warnings })
}

impl Family {
    /// This is the earlier name of [`Self::has_comparable_results`].
    #[deprecated(note = "use `has_comparable_results`")]
    pub fn reports_on_the_world(self) -> bool {
        self.has_comparable_results()
    }
}

impl LogFormat {
    /// This is the earlier name of [`Self::add_to_transcript`].
    #[deprecated(note = "use `add_to_transcript`")]
    pub fn complete(self, transcript: &mut Trajectory, log: &str, ended_at: Timestamp) {
        self.add_to_transcript(transcript, log, ended_at);
    }
}

impl Prices {
    /// This is the earlier name of [`Self::cost`].
    #[deprecated(note = "use `cost`")]
    pub fn of(&self, model: &str, usage: Usage) -> Option<f64> {
        self.cost(model, usage)
    }
}

impl Trajectory {
    /// This is the earlier name of [`Self::add_step`].
    #[deprecated(note = "use `add_step`")]
    pub fn say(&mut self, source: Speaker, message: impl Into<String>) -> &mut Step {
        self.add_step(source, message)
    }
}
