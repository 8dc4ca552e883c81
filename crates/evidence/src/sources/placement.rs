//! This module turns sessions into trials. It decides each one's arm and scenario from the path of
//! its file, and numbers the trials.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use canarygrid_analysis::{Status, TrialRow};
use canarygrid_transcript::paths::find_scenario_name;
use canarygrid_transcript::{Agent, TrialLabel};

use super::session::FoundSession;

/// This is a trial that was read from a harness's own log.
pub(super) struct LoggedTrial<T> {
    /// The row has no measures yet.
    pub(super) row: TrialRow,
    /// This is the part of the transcript that the caller extracted.
    pub(super) content: T,
}

/// This builds trials, and numbers them from 1 within each arm and scenario.
#[derive(Default)]
struct TrialBuilder {
    count_by_arm_and_scenario: HashMap<(String, String), u32>,
}

/// Builds the trials of a folder. The folder is one arm unless it mixes harnesses, in which case
/// each harness is an arm. The names directly inside the folder are scenarios.
pub(super) fn place_folder_sessions<T>(
    folder: &Path,
    sessions: Vec<FoundSession<T>>,
) -> Vec<LoggedTrial<T>> {
    let harnesses: HashSet<_> = sessions.iter().map(|session| &session.agent.name).collect();
    let shared_arm = if harnesses.len() == 1 { find_folder_name(folder) } else { None };

    let mut builder = TrialBuilder::default();
    let mut trials = Vec::new();
    for session in sessions {
        let arm = shared_arm.as_ref().unwrap_or(&session.agent.name).clone();
        let scenario = match &session.harbor_trial {
            Some(trial) => Some(trial.task.clone()),
            None => {
                let relative_path = session.parts.file.strip_prefix(folder).ok();
                relative_path
                    .and_then(|path| find_scenario_name(path, session.unique_id.as_deref()))
            }
        };
        trials.push(builder.build(session, &arm, scenario.as_deref()));
    }
    trials
}

/// Builds the trials of a file that was given on its own. They have no scenario, so that any two
/// files can be compared.
pub(super) fn place_file_sessions<T>(sessions: Vec<FoundSession<T>>) -> Vec<LoggedTrial<T>> {
    let mut builder = TrialBuilder::default();
    let mut trials = Vec::new();
    for session in sessions {
        let arm = name_with_version(&session.agent);
        trials.push(builder.build(session, &arm, None));
    }
    trials
}

impl TrialBuilder {
    /// Builds one trial. An exported transcript's label overrides `arm` and `scenario`.
    fn build<T>(
        &mut self,
        session: FoundSession<T>,
        arm: &str,
        scenario: Option<&str>,
    ) -> LoggedTrial<T> {
        let mut row = match session.label {
            Some(label) => build_labelled_row(label),
            None => {
                let scenario = scenario.unwrap_or(TrialRow::NO_SCENARIO);
                let number = self.take_next_number(arm, scenario);
                TrialRow {
                    trial_id: Some(session.identity),
                    ..TrialRow::new(arm, scenario, number)
                }
            }
        };
        if let Some(trial) = session.harbor_trial {
            row.status = trial.status;
            row.detail = trial.detail;
        }
        row.version = session.agent.known_version().map(String::from);
        row.harness = Some(session.agent.name);
        row.model = session.agent.model_name;
        row.started_at = session.started_at;
        LoggedTrial { row, content: session.content }
    }

    fn take_next_number(&mut self, arm: &str, scenario: &str) -> u32 {
        let key = (arm.to_owned(), scenario.to_owned());
        let count = self.count_by_arm_and_scenario.entry(key).or_default();
        *count += 1;
        *count
    }
}

fn build_labelled_row(label: TrialLabel) -> TrialRow {
    let status = Status::ALL.into_iter().find(|status| status.name() == label.outcome);
    TrialRow {
        status: status.unwrap_or(Status::Ungraded),
        mode: label.mode,
        trial_id: label.id,
        ..TrialRow::new(&label.arm, &label.scenario, label.number)
    }
}

/// Returns the folder's real name, even if it was given as `.` or through a link.
fn find_folder_name(folder: &Path) -> Option<String> {
    let absolute = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    Some(absolute.file_name()?.to_string_lossy().into_owned())
}

fn name_with_version(agent: &Agent) -> String {
    match agent.known_version() {
        Some(version) => format!("{}@{version}", agent.name),
        None => agent.name.clone(),
    }
}
