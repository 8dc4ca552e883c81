//! This module finds the replies that one session's log has copied from another's.
//!
//! A harness that forks or resumes a session may start the new log with the old one's history. Those
//! replies were paid for once, so they count only for the session that had them first.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::session::Session;
use crate::atif::{MarkKind, ReplyMark, Trajectory, hash};

/// A history is the little that must be remembered of a session in order to find its copied replies.
#[derive(Debug, Clone)]
pub struct History {
    identity: String,
    session_id: Option<String>,
    forked_from: Option<String>,
    started_at: Option<Timestamp>,
    /// A total from the harness cannot be divided among the replies.
    has_reported_total: bool,
    /// This is a hash of everything up to the end of the first reply.
    opening: u64,
    replies: Vec<ReplyMark>,
}

/// These are the replies of one session that count for another session.
#[derive(Debug, Clone, Default)]
pub struct CopiedReplies {
    keys: HashSet<(u64, u64)>,
}

/// Replies with equal marks are the same reply only if their sessions are in the same scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    /// A random id holds among all sessions.
    All,
    /// The sessions say that they descend from the session with this id.
    DeclaredForks(&'a str),
    /// The sessions have this opening, and nothing shows that they are separate runs.
    ApparentForks(u64),
}

impl History {
    /// Summarizes a session, with the subagents that are embedded in it.
    pub fn of(session: &Session) -> Self {
        let transcript = &session.trajectory;
        let replies: Vec<ReplyMark> = transcript.all_steps().filter_map(ReplyMark::of).collect();
        let prompts = transcript.steps.iter().take_while(|step| !step.is_reply());
        let prompts: Vec<String> = prompts.map(|step| step.message.text()).collect();
        Self {
            identity: session.identity.clone(),
            session_id: transcript.session_id.clone(),
            forked_from: transcript.extra.facts.0.forked_from.clone(),
            started_at: transcript.started_at(),
            has_reported_total: !transcript.extra.reported_usage.is_empty(),
            opening: hash(&(prompts, replies.first())),
            replies,
        }
    }

    /// Returns the copied replies of each history. The order of `histories` changes nothing else.
    pub fn find_copied_replies(histories: &[&Self]) -> Vec<CopiedReplies> {
        let scopes = find_scopes(histories);
        let mut oldest_first: Vec<usize> = (0..histories.len()).collect();
        oldest_first.sort_by_key(|&index| histories[index].age());

        let mut copied = vec![CopiedReplies::default(); histories.len()];
        let mut owners = HashMap::new();
        for index in oldest_first {
            let history = histories[index];
            for mark in &history.replies {
                let scope = match (mark.kind, scopes[index]) {
                    (MarkKind::Random, _) => Scope::All,
                    (MarkKind::Repeatable | MarkKind::Position, Some(scope)) => scope,
                    _ => continue,
                };
                let owner = *owners.entry((scope, mark.key())).or_insert(&history.identity);
                if *owner != history.identity && !history.has_reported_total {
                    copied[index].keys.insert(mark.key());
                }
            }
        }
        copied
    }

    /// Returns a key that sorts a session before those that may have copied from it. A copy often
    /// keeps the times of the original, and then the shorter session is taken for the original.
    fn age(&self) -> impl Ord {
        let is_fork = self.forked_from.is_some();
        (!self.has_reported_total, is_fork, self.started_at, self.replies.len(), &self.identity)
    }
}

impl CopiedReplies {
    /// Returns true if every reply is the session's own.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Returns the transcript without these replies, or `None` if it has no others.
    pub fn remove_from(&self, mut transcript: Trajectory) -> Option<Trajectory> {
        transcript.remove_replies(&|mark| self.keys.contains(&mark.key()));
        if transcript.has_replies() { Some(transcript) } else { None }
    }
}

/// Returns, for each history, where its ids hold if they are not random.
fn find_scopes<'a>(histories: &[&'a History]) -> Vec<Option<Scope<'a>>> {
    let mut parents: HashMap<&str, &str> = HashMap::new();
    let mut by_opening: HashMap<u64, Vec<&History>> = HashMap::new();
    for history in histories {
        if let (Some(id), Some(parent)) = (&history.session_id, &history.forked_from) {
            parents.insert(id, parent);
        }
        by_opening.entry(history.opening).or_default().push(history);
    }
    by_opening.retain(|_, group| look_like_forks(group));
    let forked_ids: HashSet<&str> = parents.values().copied().collect();

    let find_scope = |history: &&'a History| {
        if let Some(id) = history.session_id.as_deref()
            && (parents.contains_key(id) || forked_ids.contains(id))
        {
            return Some(Scope::DeclaredForks(find_root(id, &parents)));
        }
        by_opening.get(&history.opening).map(|_| Scope::ApparentForks(history.opening))
    };
    histories.iter().map(find_scope).collect()
}

fn find_root<'a>(mut id: &'a str, parents: &HashMap<&'a str, &'a str>) -> &'a str {
    // The limit ends the search if damaged logs name each other.
    for _ in 0..parents.len() {
        let Some(parent) = parents.get(id) else { break };
        id = parent;
    }
    id
}

/// Returns false for sessions that open alike because a model answered alike in separate runs. Such
/// runs either give one id to two different replies, or are the same from start to end.
fn look_like_forks(group: &[&History]) -> bool {
    let mut content_by_id = HashMap::new();
    let mut identity_by_replies = HashMap::new();
    for history in group {
        let twin = *identity_by_replies.entry(&history.replies).or_insert(&history.identity);
        if *twin != history.identity {
            return false;
        }
        for mark in &history.replies {
            let content = *content_by_id.entry(mark.id).or_insert(mark.content);
            if mark.kind == MarkKind::Position || content != mark.content {
                return false;
            }
        }
    }
    true
}
