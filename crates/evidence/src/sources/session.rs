//! This module defines what is remembered of each session in a source's logs, and drops the
//! sessions that are copies of each other.

use std::collections::HashMap;

use canarygrid_transcript::{Agent, History, LinkedFile, Session, Trajectory, TrialLabel};
use jiff::Timestamp;
use rayon::prelude::*;

use super::harbor_folder::HarborTrial;
use super::parts::{SessionCache, SessionParts};
use super::warnings::SourceWarnings;

pub(super) const CANNOT_READ_AGAIN: &str =
    "could not be read a second time, so its subagents or its copied history are counted wrongly";

/// This function extracts from a transcript the part that the caller wants, such as its measures.
///
/// It is called as soon as a file is parsed, so that months of logs fit in memory.
pub(super) type Extractor<'a, T> = &'a (dyn Fn(Trajectory) -> T + Sync);

/// This is one session from a log, with the facts that decide which trial it becomes.
pub(super) struct FoundSession<T> {
    pub(super) parts: SessionParts,
    /// This hash is the same for every copy of the session.
    pub(super) identity: String,
    pub(super) session_id: Option<String>,
    /// This is the session's id, if it is long enough to belong to no other session.
    pub(super) unique_id: Option<String>,
    /// For a subagent that has its own file, this is the id of the session that started it.
    pub(super) parent_id: Option<String>,
    pub(super) agent: Agent,
    /// Only a transcript that canarygrid exported has a label.
    pub(super) label: Option<TrialLabel>,
    pub(super) started_at: Option<Timestamp>,
    pub(super) linked_files: Vec<LinkedFile>,
    /// This is true if another tool made the log from the harness's own.
    pub(super) is_converted: bool,
    pub(super) history: History,
    pub(super) harbor_trial: Option<HarborTrial>,
    /// This is what the [`Extractor`] made of the transcript.
    pub(super) content: T,
    completeness: Completeness,
}

/// This measures how much a copy of a session records. The fields are compared in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Completeness {
    input_tokens: Option<u64>,
    /// A converted log may present as a count what the harness's own shows to be a placeholder.
    is_original: bool,
    output_tokens: Option<u64>,
    tool_calls: usize,
    records_compactions: bool,
}

impl<T> FoundSession<T> {
    pub(super) fn new(parts: SessionParts, session: Session, extract: Extractor<T>) -> Self {
        let linked_files = session.linked_files().to_vec();
        let is_converted = session.is_converted();
        let history = History::of(&session);
        let completeness = Completeness::measure(&session);
        let transcript = session.trajectory;
        Self {
            parts,
            linked_files,
            is_converted,
            history,
            harbor_trial: None,
            identity: session.identity,
            session_id: transcript.session_id.clone(),
            unique_id: transcript.unique_id().map(String::from),
            parent_id: session.parent,
            agent: transcript.agent.clone(),
            label: transcript.extra.trial.clone(),
            started_at: transcript.started_at(),
            completeness,
            content: extract(transcript),
        }
    }

    pub(super) fn input_tokens(&self) -> Option<u64> {
        self.completeness.input_tokens
    }

    /// Returns the key that copies of this session share.
    fn copy_key(&self) -> &str {
        let exported_id = self.label.as_ref().and_then(|label| label.id.as_deref());
        exported_id.unwrap_or(&self.identity)
    }
}

impl Completeness {
    fn measure(session: &Session) -> Self {
        let transcript = &session.trajectory;
        Self {
            input_tokens: transcript.input_tokens(),
            is_original: !session.is_converted(),
            output_tokens: transcript.spend().known().map(|usage| usage.output),
            tool_calls: transcript.all_tool_calls().count(),
            records_compactions: transcript.extra.compactions.is_some(),
        }
    }
}

/// Reads each session that has other parts again, with those parts.
pub(super) fn read_again<T: Send + Sync>(
    sessions: &mut [FoundSession<T>],
    extract: Extractor<T>,
    warnings: &mut SourceWarnings,
) {
    let unreadable_files: Vec<_> = sessions
        .par_chunk_by_mut(|left, right| left.parts.file == right.parts.file)
        .flat_map_iter(|sessions_in_file| {
            let mut cache = SessionCache::default();
            let mut unreadable_files = Vec::new();
            for found in sessions_in_file.iter_mut().filter(|found| found.parts.has_additions()) {
                match found.parts.read(&mut cache) {
                    Some(whole) => *found = FoundSession::new(found.parts.clone(), whole, extract),
                    None => unreadable_files.push(found.parts.file.clone()),
                }
            }
            unreadable_files
        })
        .collect();
    for file in unreadable_files {
        warnings.add(file.display(), CANNOT_READ_AGAIN);
    }
}

/// Returns each session once. The most complete copy takes the place of the first copy.
pub(super) fn remove_copies<T>(sessions: Vec<FoundSession<T>>) -> Vec<FoundSession<T>> {
    let mut distinct: Vec<FoundSession<T>> = Vec::new();
    let mut index_by_key: HashMap<String, usize> = HashMap::new();
    for session in sessions {
        let Some(&index) = index_by_key.get(session.copy_key()) else {
            index_by_key.insert(session.copy_key().to_owned(), distinct.len());
            distinct.push(session);
            continue;
        };
        if session.completeness > distinct[index].completeness {
            distinct[index] = session;
        }
    }
    distinct
}
