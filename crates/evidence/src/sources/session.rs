//! This module defines what is remembered of each session in a source's logs, and drops the
//! sessions that are copies of each other.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use canarygrid_transcript::{Agent, Session, Trajectory, TrialLabel};
use jiff::Timestamp;

/// This function reduces a transcript to the part that the caller wants, such as its measures.
///
/// It is called as soon as a file is parsed, so that months of logs fit in memory.
pub(super) type Reducer<'a, T> = &'a (dyn Fn(Trajectory) -> T + Sync);

/// This is one session from a log, with the facts that decide which trial it becomes.
pub(super) struct FoundSession<T> {
    pub(super) file: PathBuf,
    /// A file may hold several sessions, which are counted from 0.
    pub(super) index_in_file: usize,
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
    /// This is what the [`Reducer`] made of the transcript.
    pub(super) content: T,
    completeness: Completeness,
}

/// This measures how much a copy of a session records. The fields are compared in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Completeness {
    input_and_output_tokens: Option<(u64, u64)>,
    tool_calls: usize,
    records_compactions: bool,
}

impl<T> FoundSession<T> {
    pub(super) fn new(
        file: &Path,
        index_in_file: usize,
        session: Session,
        reduce: Reducer<T>,
    ) -> Self {
        let transcript = session.trajectory;
        Self {
            file: file.to_owned(),
            index_in_file,
            identity: session.identity,
            session_id: transcript.session_id.clone(),
            unique_id: transcript.unique_id().map(String::from),
            parent_id: session.parent,
            agent: transcript.agent.clone(),
            label: transcript.extra.trial.clone(),
            started_at: transcript.started_at(),
            completeness: Completeness::measure(&transcript),
            content: reduce(transcript),
        }
    }

    /// Returns the key that copies of this session share.
    fn copy_key(&self) -> &str {
        let exported_id = self.label.as_ref().and_then(|label| label.id.as_deref());
        exported_id.unwrap_or(&self.identity)
    }
}

impl Completeness {
    fn measure(transcript: &Trajectory) -> Self {
        let usage = transcript.spend().known();
        Self {
            input_and_output_tokens: usage.map(|usage| (usage.input(), usage.output)),
            tool_calls: transcript.all_tool_calls().count(),
            records_compactions: transcript.extra.compactions.is_some(),
        }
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
