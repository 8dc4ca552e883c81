//! This module turns the sessions in the files of one source into the sessions that took place.
//!
//! It joins the parts of each, drops the copies, and makes one session of each Harbor trial.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::harbor_folder::HarborTrial;
use super::harbor_logs::{build_session_without_log, merge_trial_sessions};
use super::links::join_linked_files;
use super::session::{Extractor, FoundSession, read_again, remove_copies};
use super::subagents::join_subagents;
use super::warnings::SourceWarnings;

/// Returns each session once and whole. The Harbor trials come last.
pub(super) fn assemble_sessions<T: Send + Sync>(
    sessions: Vec<FoundSession<T>>,
    trials: Vec<HarborTrial>,
    extract: Extractor<T>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let index_by_folder: HashMap<&Path, usize> =
        trials.iter().enumerate().map(|(index, trial)| (trial.folder.as_path(), index)).collect();
    let mut outside_trials = Vec::new();
    let mut by_trial: Vec<Vec<_>> = trials.iter().map(|_| Vec::new()).collect();
    for session in sessions {
        match session.parts.file.ancestors().find_map(|folder| index_by_folder.get(folder)) {
            Some(&index) => by_trial[index].push(session),
            None => outside_trials.push(session),
        }
    }

    let mut assembled = join_parts(outside_trials, extract, warnings);
    let in_trials = assemble_trials(trials, by_trial, extract, warnings);
    // A log that was copied out of a trial is that trial again.
    let trial_identities: HashSet<&String> =
        in_trials.iter().map(|session| &session.identity).collect();
    assembled.retain(|session| !trial_identities.contains(&session.identity));
    assembled.extend(in_trials);
    assembled
}

fn join_parts<T: Send + Sync>(
    sessions: Vec<FoundSession<T>>,
    extract: Extractor<T>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let mut sessions = join_subagents(join_linked_files(sessions, warnings), warnings);
    read_again(&mut sessions, extract, warnings);
    remove_copies(sessions)
}

/// Returns one session for each distinct trial. `by_trial` has the sessions in each trial's folder.
fn assemble_trials<T: Send + Sync>(
    trials: Vec<HarborTrial>,
    by_trial: Vec<Vec<FoundSession<T>>>,
    extract: Extractor<T>,
    warnings: &mut SourceWarnings,
) -> Vec<FoundSession<T>> {
    let merged: Vec<_> = by_trial
        .into_par_iter()
        .zip(&trials)
        .map(|(sessions, trial)| {
            let mut warnings = SourceWarnings::default();
            let sessions = join_parts(sessions, extract, &mut warnings);
            (merge_trial_sessions(trial, sessions, extract, &mut warnings), warnings)
        })
        .collect();
    let usual_agent = merged.iter().find_map(|(session, _)| Some(session.as_ref()?.agent.clone()));

    let mut sessions = Vec::new();
    let mut trial_by_identity = HashMap::new();
    for (trial, (session, trial_warnings)) in trials.into_iter().zip(merged) {
        warnings.merge(trial_warnings);
        let name = trial.name.clone();
        let mut session = session.unwrap_or_else(|| {
            let problem = "has no log that canarygrid reads, so only its reward is known";
            warnings.add(trial.folder.display(), problem);
            build_session_without_log(trial, usual_agent.as_ref(), extract)
        });
        // Two trials are not copies of each other just because their agents did the same.
        if *trial_by_identity.entry(session.identity.clone()).or_insert(name.clone()) != name {
            session.identity = format!("{}-{name}", session.identity);
        }
        sessions.push(session);
    }
    remove_copies(sessions)
}
