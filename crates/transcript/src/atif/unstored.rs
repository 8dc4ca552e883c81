//! This module defines what a harness's log says about a transcript beyond ATIF. These facts serve
//! only to put the files of one source together, so they are never written.

use jiff::Timestamp;

/// This holds a value that is left out of a transcript's JSON. Any two compare as equal, so that a
/// transcript still equals itself after it has been written and read again.
#[derive(Debug, Clone, Default)]
pub(crate) struct Unstored<T>(pub(crate) T);

impl<T> PartialEq for Unstored<T> {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

/// These are the facts by which a reply is recognized in another log.
#[derive(Debug, Clone, Default)]
pub(crate) struct ReplyFacts {
    pub(crate) id: Option<ReplyId>,
    /// This version of the harness received the reply.
    pub(crate) version: Option<String>,
    /// The session had been compacted this many times before the reply.
    pub(crate) earlier_compactions: u64,
}

/// This is a name that a reply keeps when a harness copies it into another log.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum ReplyId {
    /// The provider chose the id at random, so no other reply has it.
    Random(String),
    /// The id may be a counter or a constant, as local and scripted models use.
    Repeatable(String),
    /// The id is only a position in a session, and means nothing outside that session's forks.
    Position(String),
}

/// These are the facts about a whole session.
#[derive(Debug, Clone, Default)]
pub(crate) struct SessionFacts {
    /// The log says that it began as a copy of the session with this id.
    pub(crate) forked_from: Option<String>,
    /// This is true if another tool made the transcript from the harness's own log.
    pub(crate) is_converted: bool,
    /// This is the time of the log's last event, which may be later than that of the last step.
    pub(crate) ended_at: Option<Timestamp>,
    pub(crate) linked_files: Vec<LinkedFile>,
}

/// This is another file that holds a part of a session.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkedFile {
    /// This is the path as the log spells it, which is usually relative to the log's folder.
    pub path: String,
    /// This is true if the file continues the session, and false if it holds a subagent.
    pub is_continuation: bool,
}

impl ReplyId {
    /// Classifies the id that a provider gave a reply.
    pub(crate) fn from_provider(id: &str) -> Self {
        const MIN_RANDOM_BYTES: usize = 24;

        let is_padded_counter = id.contains("00000000");
        if id.len() >= MIN_RANDOM_BYTES && !is_padded_counter {
            Self::Random(id.to_owned())
        } else {
            Self::Repeatable(id.to_owned())
        }
    }
}
