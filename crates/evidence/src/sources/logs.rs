//! This module reads the sessions in a log or in a folder of logs, using every core.
//!
//! Its results have subagents joined to their sessions and copies removed, and are in the order of
//! their files.

use std::path::{Path, PathBuf};

use canarygrid_transcript::paths::is_line_log;
use canarygrid_transcript::{ParseLogError, ParsedLog};
use rayon::prelude::*;

use super::files::{find_logs, find_subagent_logs, parse_log_bytes, read_file};
use super::session::{FoundSession, Reducer, remove_copies};
use super::subagents::join_subagents;
use super::warnings::SourceWarnings;

/// This holds the sessions and warnings from the files that have been read so far.
struct SessionBatch<T> {
    sessions: Vec<FoundSession<T>>,
    warnings: SourceWarnings,
}

/// Reads every log below `folder`. A file that cannot be read is skipped with a warning.
pub(super) fn read_sessions_in_folder<T: Send + Sync>(
    folder: &Path,
    reduce: Reducer<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Vec<FoundSession<T>> {
    let mut batch = SessionBatch::new();
    let files = find_logs(folder, &mut batch.warnings);
    batch.merge(SessionBatch::read_files(&files, reduce));
    batch.finish(reduce, on_warning)
}

/// Takes the sessions from `log`, which was parsed from `file`, and reads the subagents that
/// their harness stored in other files.
pub(super) fn read_sessions_in_file<T: Send + Sync>(
    file: &Path,
    log: ParsedLog,
    reduce: Reducer<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Vec<FoundSession<T>> {
    let subagent_files = find_subagent_logs(&log.list_subagent_searches(file));
    let mut nearby = SessionBatch::read_files(&subagent_files, reduce);
    // The same folder may also hold the subagents of sessions in other files.
    let session_ids = log.session_ids();
    nearby
        .sessions
        .retain(|session| session.parent_id.as_deref().is_some_and(|id| session_ids.contains(&id)));

    let mut batch = SessionBatch::from_log(file, log, reduce);
    batch.merge(nearby);
    batch.finish(reduce, on_warning)
}

impl<T: Send + Sync> SessionBatch<T> {
    fn new() -> Self {
        Self { sessions: Vec::new(), warnings: SourceWarnings::default() }
    }

    fn read_files(files: &[PathBuf], reduce: Reducer<T>) -> Self {
        let by_file: Vec<Self> =
            files.par_iter().map(|file| Self::read_one(file, reduce)).collect();

        let mut all = Self::new();
        for batch in by_file {
            all.merge(batch);
        }
        all
    }

    fn read_one(file: &Path, reduce: Reducer<T>) -> Self {
        let parsed = match read_file(file) {
            Ok(bytes) => parse_log_bytes(&bytes),
            Err(error) => return Self::skipped(file, &error),
        };
        match parsed {
            Ok(log) => Self::from_log(file, log, reduce),
            // Folders of logs also hold notes, settings and reports, which deserve no warning.
            Err(ParseLogError::Unrecognized) if !is_line_log(file) => Self::new(),
            Err(error) => Self::skipped(file, &error),
        }
    }

    fn skipped(file: &Path, error: &dyn std::error::Error) -> Self {
        let mut batch = Self::new();
        batch.warnings.add(file.display(), format!("skipped: {error}"));
        batch
    }

    fn from_log(file: &Path, log: ParsedLog, reduce: Reducer<T>) -> Self {
        let mut batch = Self::new();
        for warning in log.warnings {
            let place = format!("{}: line {}", file.display(), warning.line);
            batch.warnings.add(place, warning.problem);
        }
        for (index, session) in log.sessions.into_iter().enumerate() {
            batch.sessions.push(FoundSession::new(file, index, session, reduce));
        }
        batch
    }

    fn merge(&mut self, later: Self) {
        self.sessions.extend(later.sessions);
        self.warnings.merge(later.warnings);
    }

    /// Joins the subagents, reports the warnings, and returns each session once.
    fn finish(
        mut self,
        reduce: Reducer<T>,
        on_warning: &mut dyn FnMut(&str),
    ) -> Vec<FoundSession<T>> {
        let sessions = join_subagents(self.sessions, reduce, &mut self.warnings);
        self.warnings.report(on_warning);
        remove_copies(sessions)
    }
}
