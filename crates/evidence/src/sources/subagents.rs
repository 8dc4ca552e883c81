//! This module joins subagents that have their own files to the sessions that started them.

use std::collections::HashMap;

use super::parts::PartKind;
use super::session::FoundSession;
use super::warnings::SourceWarnings;

/// Returns the main sessions, each with its subagents among its parts. If there are only subagents,
/// they are returned as they are.
pub(super) fn join_subagents<T>(
    sessions: Vec<FoundSession<T>>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let (mut subagents, mut mains): (Vec<_>, Vec<_>) =
        sessions.into_iter().partition(|session| session.parent_id.is_some());
    if mains.is_empty() {
        return subagents;
    }

    // A subagent may start subagents of its own, whose files may come before its own.
    let mut mains_by_id = index_by_id(&mains);
    loop {
        let has_parent = |subagent: &mut FoundSession<T>| {
            subagent.parent_id.as_ref().is_some_and(|id| mains_by_id.contains_key(id))
        };
        let joinable: Vec<_> = subagents.extract_if(.., has_parent).collect();
        if joinable.is_empty() {
            break;
        }
        for subagent in joinable {
            let indexes = mains_by_id[&subagent.parent_id.unwrap_or_default()].clone();
            for &index in &indexes {
                mains[index].parts.add(PartKind::Subagent, subagent.parts.clone());
            }
            if let Some(id) = subagent.session_id {
                mains_by_id.entry(id).or_insert(indexes);
            }
        }
    }

    for orphan in subagents {
        let problem = "skipped a subagent whose session is not in this source";
        warnings.add(orphan.parts.file.display(), problem);
    }
    mains
}

/// Returns the positions of the sessions with each id. There are several if the source holds copies.
fn index_by_id<T>(mains: &[FoundSession<T>]) -> HashMap<String, Vec<usize>> {
    let mut mains_by_id: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, main) in mains.iter().enumerate() {
        if let Some(id) = &main.session_id {
            mains_by_id.entry(id.clone()).or_default().push(index);
        }
    }

    // A converted copy may hold its subagents' steps in any form, so it gets their files only if the
    // harness's own log is missing.
    for indexes in mains_by_id.values_mut() {
        if indexes.iter().any(|&index| !mains[index].is_converted) {
            indexes.retain(|&index| !mains[index].is_converted);
        }
    }
    mains_by_id
}
