//! Which arm and scenario a transcript belongs to, by where its file is.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use canarygrid_analysis::{Status, TrialRow};
use canarygrid_transcript::Agent;

use super::Recorded;
use super::captures::Found;

const HARNESS_FOLDERS: [&str; 3] = ["projects", "sessions", "archived_sessions"];

/// A folder is one arm, unless it mixes harnesses. The names directly in it are scenarios.
pub(super) fn trials_in_folder<T>(folder: &Path, found: Vec<Found<T>>) -> Vec<Recorded<T>> {
    let harnesses: HashSet<_> = found.iter().map(|it| &it.agent.name).collect();
    let absolute = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let name = absolute.file_name().filter(|_| harnesses.len() == 1).map(|it| it.to_string_lossy());
    trials(found, |found| {
        let below = found.file.strip_prefix(folder).ok();
        (
            name.as_deref().unwrap_or(&found.agent.name).to_owned(),
            below.and_then(|below| scenario(below, found.unique_id.as_deref())),
        )
    })
}

/// A file on its own has no scenario, so that any two can be compared.
pub(super) fn trials_in_file<T>(found: Vec<Found<T>>) -> Vec<Recorded<T>> {
    trials(found, |found| (versioned_name(&found.agent), None))
}

fn versioned_name(agent: &Agent) -> String {
    agent.known_version().map_or_else(|| agent.name.clone(), |it| format!("{}@{it}", agent.name))
}

/// `None` where the name is a number, or one that the harness chose.
fn scenario(relative: &Path, unique_id: Option<&str>) -> Option<String> {
    let first = relative.iter().next()?;
    let is_a_file = first == relative;
    let name = if is_a_file { relative.file_stem()? } else { first }.to_string_lossy();
    // Claude Code names a project's folder after its path: `-home-me-repo`, or `C--repo`.
    let is_automatic = name.starts_with(['-', '.'])
        || name.get(1..3) == Some("--")
        || HARNESS_FOLDERS.contains(&&*name)
        || name.bytes().all(|byte| byte.is_ascii_digit())
        || (is_a_file && unique_id.is_some_and(|id| name.contains(id)));
    // Harbor names a trial's folder `<task>__<random letters>`.
    let is_harbors = relative.iter().nth(1).is_some_and(|second| second == "agent");
    let task = name.rsplit_once("__").filter(|_| is_harbors).map_or(&*name, |(task, _)| task);
    (!is_automatic).then(|| task.to_owned())
}

fn trials<T>(
    found: Vec<Found<T>>,
    place: impl Fn(&Found<T>) -> (String, Option<String>),
) -> Vec<Recorded<T>> {
    let mut counts = HashMap::new();
    let trial = |found: Found<T>| {
        let (arm, scenario) = place(&found);
        let row = if let Some(label) = &found.label {
            let status = Status::ALL.into_iter().find(|status| status.name() == label.outcome);
            TrialRow {
                status: status.unwrap_or(Status::Ungraded),
                mode: label.mode,
                trial_id: label.id.clone(),
                ..TrialRow::new(&label.arm, &label.scenario, label.number)
            }
        } else {
            let scenario = scenario.as_deref().unwrap_or(TrialRow::NO_SCENARIO);
            let number = counts.entry((arm.clone(), scenario.to_owned())).or_insert(0);
            *number += 1;
            let trial_id = Some(found.identity);
            TrialRow { trial_id, ..TrialRow::new(&arm, scenario, *number) }
        };
        let agent = &found.agent;
        let row = TrialRow {
            harness: Some(agent.name.clone()),
            version: agent.known_version().map(String::from),
            model: agent.model_name.clone(),
            started_at: found.started_at,
            ..row
        };
        (row, found.content)
    };
    found.into_iter().map(trial).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_a_person_chose_is_a_scenario() {
        const ID: &str = "00000000-0000-4000-8000-000000000001";
        for (path, expected) in [
            ("bug_fix.jsonl", Some("bug_fix")),
            ("bug.fix/2.jsonl", Some("bug.fix")),
            (&format!("bug_fix/{ID}.jsonl"), Some("bug_fix")),
            ("chess__a1B2c3d/agent/trajectory.json", Some("chess")),
            ("django__django-11099/1.jsonl", Some("django__django-11099")),
            ("7.jsonl", None),
            (&format!("rollout-2026-03-04-{ID}.jsonl"), None),
            ("-home-me-repo/a.jsonl", None),
            ("2026/03/04/a.jsonl", None),
            (".aider.chat.history.md", None),
        ] {
            assert_eq!(scenario(Path::new(path), Some(ID)).as_deref(), expected, "{path}");
        }
    }
}
