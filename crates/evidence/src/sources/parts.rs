//! This module remembers which files a session was put together from, and reads them again.
//!
//! The first reading keeps only what the caller needs of each transcript, so months of logs fit in
//! memory. The few sessions that turn out to have other parts are read a second time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use canarygrid_transcript::{LinkedFile, Session};

use super::files::{parse_log_bytes, read_file};

/// This says where a session is, and what must be added to it.
#[derive(Clone)]
pub(super) struct SessionParts {
    pub(super) file: PathBuf,
    /// A file may hold several sessions, which are counted from 0.
    index_in_file: usize,
    /// This shows whether the file still has the same session at that index.
    session_id: Option<String>,
    additions: Vec<(PartKind, SessionParts)>,
}

/// This says what a part is to the session that it is added to.
#[derive(Clone)]
pub(super) enum PartKind {
    /// The part names the session as its parent.
    Subagent,
    /// The session names the part's file.
    Linked(LinkedFile),
    /// The part is another session in the same trial.
    OtherSession,
}

/// This reads sessions again, and parses each file only once.
#[derive(Default)]
pub(super) struct SessionCache {
    by_file: HashMap<PathBuf, Vec<Session>>,
}

impl SessionParts {
    pub(super) fn new(file: &Path, index_in_file: usize, session_id: Option<String>) -> Self {
        Self { file: file.to_owned(), index_in_file, session_id, additions: Vec::new() }
    }

    pub(super) fn add(&mut self, kind: PartKind, part: Self) {
        self.additions.push((kind, part));
    }

    pub(super) fn has_additions(&self) -> bool {
        !self.additions.is_empty()
    }

    /// Returns the whole session, or `None` if one of its files has changed since the first reading.
    pub(super) fn read(&self, cache: &mut SessionCache) -> Option<Session> {
        let mut session = cache.read(&self.file)?.get(self.index_in_file)?.clone();
        if session.trajectory.session_id != self.session_id {
            return None;
        }
        for (kind, part) in &self.additions {
            let part = part.read(cache)?.trajectory;
            match kind {
                PartKind::Subagent => session.trajectory.embed(part),
                PartKind::Linked(link) => session.trajectory.embed_linked(link, part),
                PartKind::OtherSession => session.trajectory.append_session(part),
            }
        }
        Some(session)
    }
}

impl SessionCache {
    fn read(&mut self, file: &Path) -> Option<&[Session]> {
        // A pipe cannot be read again, and opening it may wait for ever.
        if !self.by_file.contains_key(file) && file.is_file() {
            let log = parse_log_bytes(&read_file(file).ok()?).ok()?;
            self.by_file.insert(file.to_owned(), log.sessions);
        }
        self.by_file.get(file).map(Vec::as_slice)
    }
}
