//! This module defines a session in a log, and the identity by which its copies are recognized.

use crate::atif::{LinkedFile, Trajectory};

/// An identity is this many hexadecimal digits of a hash.
const IDENTITY_DIGITS: usize = 24;

/// This is one run of a harness, as its log records it.
#[derive(Debug, Clone)]
pub struct Session {
    /// This is the session's transcript.
    pub trajectory: Trajectory,
    /// This hash is the same for every copy of the session, in any of its harness's formats.
    pub identity: String,
    /// For a subagent that has its own file, this is the id of the session that started it.
    pub parent: Option<String>,
}

impl Session {
    /// Returns the other files that the log names as holding parts of this session.
    pub fn linked_files(&self) -> &[LinkedFile] {
        &self.trajectory.extra.facts.0.linked_files
    }

    /// Returns true if another tool made this log from the harness's own, which has more detail.
    pub fn is_converted(&self) -> bool {
        self.trajectory.extra.facts.0.is_converted
    }

    pub(super) fn new(trajectory: Trajectory) -> Self {
        Self::with_parent(trajectory, None)
    }

    pub(super) fn with_parent(trajectory: Trajectory, parent: Option<&str>) -> Self {
        let identity = compute_identity(&trajectory);
        Self { trajectory, identity, parent: parent.map(String::from) }
    }
}

fn compute_identity(transcript: &Trajectory) -> String {
    let distinguishing_text = match transcript.unique_id() {
        // A resumed session has the same id, so by the id alone it would be mistaken for a copy.
        Some(id) => {
            let first_reply = transcript.reply_texts().next().unwrap_or_default();
            format!("{id}\n{}", first_reply.trim())
        }
        None => serde_json::json!(transcript).to_string(),
    };
    let hash = blake3::hash(distinguishing_text.as_bytes()).to_hex();
    hash[..IDENTITY_DIGITS].to_owned()
}
