//! This module joins subagents that have their own files to the sessions that started them.
//!
//! The first reading of a source reduces each transcript at once, so the files of a session and its
//! subagents are read from the disk a second time here.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use canarygrid_transcript::Session;
use rayon::prelude::*;

use super::files::{parse_log_bytes, read_file};
use super::session::{FoundSession, Reducer};
use super::warnings::SourceWarnings;

/// This is a main session with all of its subagents.
struct SessionGroup<'a, T> {
    /// This is the position of `main` among the main sessions.
    index: usize,
    main: &'a FoundSession<T>,
    subagents: Vec<&'a FoundSession<T>>,
}

/// This reads sessions again, and parses each file only once.
#[derive(Default)]
struct SessionCache {
    by_file: HashMap<PathBuf, Vec<Session>>,
}

/// Returns the main sessions, each with its subagents embedded. If there are only subagents, they
/// are returned as they are.
pub(super) fn join_subagents<T: Send + Sync>(
    sessions: Vec<FoundSession<T>>,
    reduce: Reducer<T>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let (subagents, mut mains): (Vec<_>, Vec<_>) =
        sessions.into_iter().partition(|session| session.parent_id.is_some());
    if mains.is_empty() {
        return subagents;
    }

    let groups = group_by_main_session(&mains, &subagents, warnings);
    let joined: Vec<_> = groups
        .par_chunk_by(|left, right| left.main.file == right.main.file)
        .flat_map_iter(|groups_in_file| {
            let mut cache = SessionCache::default();
            groups_in_file.iter().map(move |group| (group.index, group.join(&mut cache, reduce)))
        })
        .collect();

    for (index, session) in joined {
        match session {
            Some(session) => mains[index] = session,
            None => warnings.add(mains[index].file.display(), "its subagents changed or went"),
        }
    }
    mains
}

/// Returns a group for each main session that has subagents, in the order of `mains`.
fn group_by_main_session<'a, T>(
    mains: &'a [FoundSession<T>],
    subagents: &'a [FoundSession<T>],
    warnings: &mut SourceWarnings,
) -> Vec<SessionGroup<'a, T>> {
    // One id leads to several main sessions when the source holds copies.
    let mut mains_by_id: HashMap<&String, Vec<usize>> = HashMap::new();
    for (index, main) in mains.iter().enumerate() {
        if let Some(id) = &main.session_id {
            mains_by_id.entry(id).or_default().push(index);
        }
    }

    let mut subagents_by_main: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for subagent in subagents {
        let indexes = subagent.parent_id.as_ref().and_then(|id| mains_by_id.get(id));
        let Some(indexes) = indexes.cloned() else {
            let problem = "skipped a subagent whose session is not in this source";
            warnings.add(subagent.file.display(), problem);
            continue;
        };
        for &index in &indexes {
            subagents_by_main.entry(index).or_default().push(subagent);
        }
        // A subagent may start subagents of its own, which belong to the same main sessions.
        if let Some(id) = &subagent.session_id {
            mains_by_id.entry(id).or_insert(indexes);
        }
    }

    subagents_by_main
        .into_iter()
        .map(|(index, subagents)| SessionGroup { index, main: &mains[index], subagents })
        .collect()
}

impl<T> SessionGroup<'_, T> {
    /// Returns the main session with its subagents embedded, or `None` if one of their files has
    /// changed since the first reading.
    fn join(&self, cache: &mut SessionCache, reduce: Reducer<T>) -> Option<FoundSession<T>> {
        let mut session = cache.read_again(self.main)?;
        for subagent in &self.subagents {
            session.trajectory.embed(cache.read_again(subagent)?.trajectory);
        }
        Some(FoundSession::new(&self.main.file, self.main.index_in_file, session, reduce))
    }
}

impl SessionCache {
    fn read_again<T>(&mut self, found: &FoundSession<T>) -> Option<Session> {
        if !self.by_file.contains_key(&found.file) {
            let log = parse_log_bytes(&read_file(&found.file).ok()?).ok()?;
            self.by_file.insert(found.file.clone(), log.sessions);
        }
        let session = self.by_file[&found.file].get(found.index_in_file)?;
        (session.parent == found.parent_id).then(|| session.clone())
    }
}
