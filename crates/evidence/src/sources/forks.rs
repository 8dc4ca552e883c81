//! This module takes copied history out of the sessions that were forked from others, so that each
//! reply counts once.

use canarygrid_transcript::History;
use rayon::prelude::*;

use super::parts::SessionCache;
use super::session::{CANNOT_READ_AGAIN, Extractor, FoundSession};
use super::warnings::SourceWarnings;

/// Removes from the sessions of each source the replies that another session in any of the sources
/// had first. A session that has no other replies is removed whole.
pub(super) fn remove_copied_history<T: Send + Sync>(
    sources: &mut [&mut Vec<FoundSession<T>>],
    extract: Extractor<T>,
    on_warning: &mut dyn FnMut(&str),
) {
    // The trials of a Harbor job ran apart from each other, however alike their replies are.
    let can_be_fork = |session: &FoundSession<T>| session.harbor_trial.is_none();
    let all_sessions = sources.iter().flat_map(|sessions| sessions.iter());
    let histories: Vec<&History> = all_sessions
        .filter(|session| can_be_fork(session))
        .map(|session| &session.history)
        .collect();
    let mut all_copied = History::find_copied_replies(&histories).into_iter();

    let mut warnings = SourceWarnings::default();
    for sessions in sources {
        let mut jobs = Vec::new();
        for session in sessions.drain(..) {
            let copied = if can_be_fork(&session) { all_copied.next() } else { None };
            jobs.push((session, copied.filter(|copied| !copied.is_empty())));
        }

        let results: Vec<_> = jobs
            .into_par_iter()
            .filter_map(|(found, copied)| {
                let Some(copied) = copied else { return Some((found, true)) };
                let Some(mut session) = found.parts.read(&mut SessionCache::default()) else {
                    return Some((found, false));
                };
                session.trajectory = copied.remove_from(session.trajectory)?;
                Some((FoundSession::new(found.parts, session, extract), true))
            })
            .collect();
        for (session, was_read) in results {
            if !was_read {
                warnings.add(session.parts.file.display(), CANNOT_READ_AGAIN);
            }
            sessions.push(session);
        }
    }
    warnings.report(on_warning);
}
