//! This module reads the sessions in a log or in a folder of logs, using every core.
//!
//! Its results have their parts joined and whole copies removed, and are in the order of their files.
//! They still hold the history that one session has copied from another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use canarygrid_transcript::paths::is_line_log;
use canarygrid_transcript::{ParseLogError, ParsedLog};
use rayon::prelude::*;

use super::assembly::assemble_sessions;
use super::files::{parse_log_bytes, read_file};
use super::harbor_folder::HarborTrial;
use super::links::resolve_link;
use super::parts::SessionParts;
use super::search::{find_subagent_logs, search_folder};
use super::session::{Extractor, FoundSession};
use super::warnings::SourceWarnings;

/// This holds the sessions and warnings from the files that have been read so far.
struct SessionBatch<T> {
    sessions: Vec<FoundSession<T>>,
    warnings: SourceWarnings,
}

/// Reads every log below `folder`. A file that cannot be read is skipped with a warning.
pub(super) fn read_sessions_in_folder<T: Send + Sync>(
    folder: &Path,
    extract: Extractor<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Vec<FoundSession<T>> {
    let mut batch = SessionBatch::new();
    let contents = search_folder(folder, &mut batch.warnings);
    batch.merge(SessionBatch::read_files(&contents.logs, extract));
    batch.finish(contents.harbor_trials, extract, on_warning)
}

/// Takes the sessions from `log`, which was parsed from `file`, and reads the parts of them that
/// are stored in other files.
pub(super) fn read_sessions_in_file<T: Send + Sync>(
    file: &Path,
    log: ParsedLog,
    extract: Extractor<T>,
    on_warning: &mut dyn FnMut(&str),
) -> Vec<FoundSession<T>> {
    let subagent_files = find_subagent_logs(&log.list_subagent_searches(file));
    let mut nearby = SessionBatch::read_files(&subagent_files, extract);
    // The same folder may also hold the subagents of sessions in other files.
    let session_ids = log.session_ids();
    nearby
        .sessions
        .retain(|session| session.parent_id.as_deref().is_some_and(|id| session_ids.contains(&id)));

    let mut batch = SessionBatch::from_log(file, log, extract);
    batch.read_linked_files(file, extract);
    batch.merge(nearby);

    let mut sessions = batch.finish(Vec::new(), extract, on_warning);
    if let [only_session] = sessions.as_mut_slice() {
        only_session.harbor_trial = HarborTrial::of_transcript(file);
    }
    sessions
}

impl<T: Send + Sync> SessionBatch<T> {
    fn new() -> Self {
        Self { sessions: Vec::new(), warnings: SourceWarnings::default() }
    }

    fn read_files(files: &[PathBuf], extract: Extractor<T>) -> Self {
        let by_file: Vec<Self> =
            files.par_iter().map(|file| Self::read_one(file, extract)).collect();

        let mut all = Self::new();
        for batch in by_file {
            all.merge(batch);
        }
        all
    }

    /// Reads the files that the sessions from `first_file` name, and those that they name in turn.
    fn read_linked_files(&mut self, first_file: &Path, extract: Extractor<T>) {
        let mut seen_files = HashSet::from([first_file.to_owned()]);
        let mut index = 0;
        while let Some(session) = self.sessions.get(index) {
            let links = session.linked_files.iter();
            let mut files: Vec<_> =
                links.map(|link| resolve_link(&session.parts.file, link)).collect();
            files.retain(|file| file.is_file() && seen_files.insert(file.clone()));
            self.merge(Self::read_files(&files, extract));
            index += 1;
        }
    }

    fn read_one(file: &Path, extract: Extractor<T>) -> Self {
        let parsed = match read_file(file) {
            Ok(bytes) => parse_log_bytes(&bytes),
            Err(error) => return Self::skipped(file, &error),
        };
        match parsed {
            Ok(log) => {
                let mut batch = Self::from_log(file, log, extract);
                if batch.sessions.is_empty() {
                    batch.warnings.add(file.display(), "skipped a log with no reply from a model");
                }
                batch
            }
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

    fn from_log(file: &Path, log: ParsedLog, extract: Extractor<T>) -> Self {
        let mut batch = Self::new();
        for warning in log.warnings {
            let place = format!("{}: line {}", file.display(), warning.line);
            batch.warnings.add(place, warning.problem);
        }
        for (index, session) in log.sessions.into_iter().enumerate() {
            let parts = SessionParts::new(file, index, session.trajectory.session_id.clone());
            batch.sessions.push(FoundSession::new(parts, session, extract));
        }
        batch
    }

    fn merge(&mut self, later: Self) {
        self.sessions.extend(later.sessions);
        self.warnings.merge(later.warnings);
    }

    /// Joins the parts of each session, reports the warnings, and returns each session once.
    fn finish(
        mut self,
        harbor_trials: Vec<HarborTrial>,
        extract: Extractor<T>,
        on_warning: &mut dyn FnMut(&str),
    ) -> Vec<FoundSession<T>> {
        let sessions = assemble_sessions(self.sessions, harbor_trials, extract, &mut self.warnings);
        self.warnings.report(on_warning);
        sessions
    }
}
