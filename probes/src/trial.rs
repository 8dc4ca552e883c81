//! This module loads a probe's trial from the store, and answers simple questions about it.

use canarygrid_evidence::{EvidenceError, StoredAttempt};
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Failure, HOME_FILES, Outcome, STDERR_LOG, STDOUT_LOG, WIRE_LOG};
use canarygrid_wire::{Call, Lane, Request, ToolResult, WireLog};

/// Evidence quotes at most this many characters from each end of a text.
const QUOTED_CHARACTERS: usize = 200;

/// Everything that was observed in one trial of a probe.
pub struct ProbeTrial {
    pub(crate) attempt: Attempt,
    pub(crate) wire: WireLog,
    /// These are the attempt's files, without the wire log.
    pub(crate) files: Tree,
}

impl ProbeTrial {
    /// Reads the files of a trial's result.
    pub fn load(result: StoredAttempt) -> Result<Self, EvidenceError> {
        // A trial that a harness cannot take ends before there is a gateway.
        let has_wire_log = result.folder.file_paths()?.iter().any(|path| path == WIRE_LOG);
        let wire = if has_wire_log { result.wire()? } else { WireLog::default() };
        let files = result.folder.files(|path| path != WIRE_LOG)?;
        Ok(Self { attempt: result.attempt, wire, files })
    }

    /// Returns the calls of the main conversation, each with its index in the wire log.
    pub(crate) fn main_calls(&self) -> impl DoubleEndedIterator<Item = (usize, &Call)> {
        self.wire.calls().iter().enumerate().filter(|(_, call)| call.lane == Some(Lane::Main))
    }

    pub(crate) fn first_request(&self) -> Request {
        self.main_calls().next().and_then(|(index, _)| self.wire.request(index)).unwrap_or_default()
    }

    /// Returns the last result of a tool that the harness sent to the model.
    pub(crate) fn last_tool_result(&self) -> Option<ToolResult> {
        let (index, _) = self.main_calls().next_back()?;
        self.wire.request(index)?.tool_results().next_back().cloned()
    }

    pub(crate) fn text(&self, file: &str) -> String {
        String::from_utf8_lossy(self.files.file(file).unwrap_or_default()).into_owned()
    }

    /// Returns the text of each of the harness's own logs.
    pub(crate) fn logs(&self) -> impl Iterator<Item = String> {
        let paths = self.files.below(HOME_FILES).map(|(path, _)| path);
        paths.map(|path| self.text(&format!("{HOME_FILES}/{}", path.display())))
    }

    pub(crate) fn passed(&self) -> bool {
        self.attempt.outcome == Outcome::Passed
    }

    pub(crate) fn timed_out(&self) -> bool {
        matches!(self.attempt.outcome, Outcome::Failed { reason: Failure::AgentTimedOut, .. })
    }

    /// Says how the harness ended, in words that follow its name.
    pub(crate) fn describe_end(&self) -> String {
        match self.attempt.exit_code {
            _ if self.timed_out() => "has to be stopped".to_owned(),
            Some(code) => format!("exits {code}"),
            None => "crashes".to_owned(),
        }
    }

    /// Returns a few lines on how the trial went, which usually show why something is missing.
    pub(crate) fn describe_course(&self) -> Vec<String> {
        let mut quotes = vec![format!("the harness {}", self.describe_end())];
        for step in &self.attempt.skipped_steps {
            quotes.push(format!("it offers no tool for step {}", step.number));
        }
        if let Some(result) = self.last_tool_result() {
            quotes.push(format!("the last result of a tool: {}", quote(&result.content)));
        }
        let errors = self.text(STDERR_LOG);
        if !errors.trim().is_empty() {
            quotes.push(format!("standard error: {}", quote(errors.trim())));
        }
        if self.attempt.exit_code != Some(0)
            && let Some(line) = self.text(STDOUT_LOG).lines().next_back()
        {
            quotes.push(format!("the last line of standard output: {}", quote(line)));
        }
        quotes
    }
}

/// Returns `text` in quotes and on one line, without its middle if it is long.
pub(crate) fn quote(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    if characters.len() <= 2 * QUOTED_CHARACTERS {
        return format!("{text:?}");
    }
    let start: String = characters[..QUOTED_CHARACTERS].iter().collect();
    let end: String = characters[characters.len() - QUOTED_CHARACTERS..].iter().collect();
    format!("{start:?} … {end:?}")
}
