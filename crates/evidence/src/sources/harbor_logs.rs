//! This module makes one session of all the logs in a trial of a Harbor job.
//!
//! Harbor converts a harness's own logs to ATIF and keeps both, so they record the same replies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use canarygrid_transcript::{Agent, Session, Trajectory};

use super::harbor_folder::HarborTrial;
use super::parts::{PartKind, SessionParts};
use super::session::{Extractor, FoundSession, read_again};
use super::warnings::SourceWarnings;

/// Returns the session of `trial`, given the distinct sessions that were found in its folder.
pub(super) fn merge_trial_sessions<T: Send + Sync>(
    trial: &HarborTrial,
    sessions: Vec<FoundSession<T>>,
    extract: Extractor<T>,
    warnings: &mut SourceWarnings,
) -> Option<FoundSession<T>> {
    let mut by_agent_folder: BTreeMap<PathBuf, Vec<FoundSession<T>>> = BTreeMap::new();
    for session in sessions {
        match trial.find_agent_folder(&session.parts.file) {
            Some(folder) => by_agent_folder.entry(folder).or_default().push(session),
            None => warnings.add(
                session.parts.file.display(),
                "skipped a log in a Harbor trial that is not in its agent's folder",
            ),
        }
    }

    let mut chosen = by_agent_folder.into_values().flat_map(choose_one_record);
    let mut merged = chosen.next()?;
    let others: Vec<_> = chosen.collect();
    if !others.is_empty() {
        for other in others {
            merged.parts.add(PartKind::OtherSession, other.parts);
        }
        read_again(std::slice::from_mut(&mut merged), extract, warnings);
    }
    merged.harbor_trial = Some(trial.clone());
    Some(merged)
}

/// Returns a session for a trial with no log. Leaving it out would hide its reward, which is most
/// often a failure. `usual_agent` stands in if the trial does not name its agent.
pub(super) fn build_session_without_log<T>(
    trial: HarborTrial,
    usual_agent: Option<&Agent>,
    extract: Extractor<T>,
) -> FoundSession<T> {
    let unknown = Agent::new("unknown", None, None);
    let agent = trial.agent.as_ref().or(usual_agent).unwrap_or(&unknown).clone();
    let session = Session {
        trajectory: Trajectory::without_record(agent),
        identity: trial.name.clone(),
        parent: None,
    };
    let mut found = FoundSession::new(SessionParts::new(&trial.folder, 0, None), session, extract);
    found.harbor_trial = Some(trial);
    found
}

/// Returns either the harness's own sessions or the converted ones. The harness's own have more
/// detail, so they are chosen unless they lack some of the input.
fn choose_one_record<T>(sessions: Vec<FoundSession<T>>) -> Vec<FoundSession<T>> {
    let (converted, own): (Vec<_>, Vec<_>) =
        sessions.into_iter().partition(|session| session.is_converted);
    let count_input = |sessions: &[FoundSession<T>]| {
        sessions.iter().filter_map(FoundSession::input_tokens).fold(0, u64::saturating_add)
    };
    if own.is_empty() || count_input(&own) < count_input(&converted) { converted } else { own }
}
