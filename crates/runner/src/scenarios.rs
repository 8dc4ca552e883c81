//! This module finds the scenarios that a user names, among the built-in ones and on disk.

use std::path::{Path, PathBuf};

use canarygrid_scenarios::{Scenario, ScenarioError, builtin, canonical_names, long_names};

use crate::error::{Classify, ErrorKind};
use crate::settings::Settings;

const DEFINITION_FILE: &str = "scenario.yaml";

/// A scenario that the user named cannot be found or read.
#[derive(Debug, thiserror::Error)]
pub enum ScenarioChoiceError {
    #[error(
        "there is no scenario `{name}`; choose from {}, or give a scenario's folder",
        .known.join(", ")
    )]
    Unknown { name: String, known: Vec<&'static str> },
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}

impl Classify for ScenarioChoiceError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}

/// Returns the scenarios in `names`, or else those in the settings, or else the canonical ones.
pub fn choose_scenarios(
    names: &[String],
    settings: &Settings,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    if names.is_empty() {
        choose_scenarios_in(&settings.scenarios, settings.folder())
    } else {
        choose_scenarios_in(names, Path::new(""))
    }
}

/// Returns the scenarios in `names`, or else the canonical ones. Relative paths start from `base`.
pub(crate) fn choose_scenarios_in(
    names: &[String],
    base: &Path,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    if names.is_empty() {
        return Ok(canonical_names().filter_map(builtin).collect::<Result<_, _>>()?);
    }

    let mut scenarios = Vec::new();
    for name in names {
        scenarios.extend(find_scenarios(name, base)?);
    }
    Ok(scenarios)
}

/// Reads `name` as a scenario's folder or file, a built-in name, or a folder of scenario folders,
/// in that order.
fn find_scenarios(name: &str, base: &Path) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    let mut folder = base.join(name);
    if folder.ends_with(DEFINITION_FILE) {
        folder = Path::new(".").join(folder.with_file_name(""));
    }

    let is_scenario = Scenario::is_in(&folder);
    if !is_scenario && let Some(scenario) = builtin(name) {
        return Ok(vec![scenario?]);
    }
    let Ok(entries) = folder.read_dir() else {
        let known = canonical_names().chain(long_names()).collect();
        return Err(ScenarioChoiceError::Unknown { name: name.to_owned(), known });
    };

    let mut children: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path()).filter(|path| Scenario::is_in(path)).collect();
    children.sort();
    // Loading a folder that holds no scenario produces the error that says what it lacks.
    if is_scenario || children.is_empty() {
        return Ok(vec![Scenario::load(&folder)?]);
    }
    Ok(children.iter().map(|child| Scenario::load(child)).collect::<Result<_, _>>()?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, SOLVED_SCENARIO, assert_bad_input, strings};

    fn names_of(scenarios: Vec<Scenario>) -> Vec<String> {
        scenarios.into_iter().map(|scenario| scenario.name).collect()
    }

    fn choose_in(project: &Project, name: &str) -> Result<Vec<Scenario>, ScenarioChoiceError> {
        choose_scenarios_in(&strings(&[name]), project.path())
    }

    #[test]
    fn flags_come_before_the_settings_and_the_settings_before_the_canonical_scenarios() {
        let project = Project::new();
        project.write("task/scenario.yaml", SOLVED_SCENARIO);
        let settings = project.settings("scenarios: [task]");

        let flagged = choose_scenarios(&strings(&["bug_fix"]), &settings).unwrap();
        assert_eq!(names_of(flagged), ["bug_fix"]);
        assert_eq!(names_of(choose_scenarios(&[], &settings).unwrap()), ["task"]);
        let canonical = choose_scenarios(&[], &Settings::default()).unwrap();
        assert_eq!(names_of(canonical), canonical_names().collect::<Vec<_>>());
    }

    #[test]
    fn a_folder_of_scenarios_is_read_in_order_of_name() {
        let project = Project::new();
        project.write("suite/b/scenario.yaml", SOLVED_SCENARIO);
        project.write("suite/a/scenario.yaml", SOLVED_SCENARIO);
        project.write("suite/notes/todo.txt", "");

        assert_eq!(names_of(choose_in(&project, "suite").unwrap()), ["a", "b"]);
        assert_eq!(names_of(choose_in(&project, "suite/b/scenario.yaml").unwrap()), ["b"]);
    }

    #[test]
    fn a_scenario_on_disk_wins_over_a_built_in_one_of_the_same_name() {
        let project = Project::new();
        project.write("bug_fix/scenario.yaml", SOLVED_SCENARIO);

        assert_eq!(choose_in(&project, "bug_fix").unwrap()[0].definition.prompt, "Say done.");
    }

    #[test]
    fn an_unknown_name_lists_the_built_in_scenarios() {
        let project = Project::new();
        assert_bad_input(choose_in(&project, "nope"), "there is no scenario `nope`");
        assert_bad_input(choose_in(&project, "nope"), "bug_fix");
    }
}
