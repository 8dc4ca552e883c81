//! This module finds the scenarios that a user names, among the built-in ones and on disk.

mod search;
mod traps;

use std::path::Path;

use canarygrid_scenarios::{
    Scenario, ScenarioError, builtin, canonical_names, conversation_names, long_names,
};

pub(crate) use self::search::DRAFT_PREFIX;
use self::search::search_for_scenarios;
use self::traps::find_traps;
use crate::error::{Classify, ErrorKind};
use crate::settings::Settings;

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

/// A loader reads the scenario in a folder.
type Loader = fn(&Path) -> Result<Scenario, ScenarioError>;

/// Returns the scenarios in `names`, or else those in the settings, or else the canonical ones.
pub fn choose_scenarios(
    names: &[String],
    settings: &Settings,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    let (names, base) = fall_back_on_settings(names, settings);
    choose_scenarios_in(names, base)
}

/// Returns the same scenarios as [`choose_scenarios`], and fetches none of their repositories.
pub fn choose_outlines(
    names: &[String],
    settings: &Settings,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    let (names, base) = fall_back_on_settings(names, settings);
    choose_with(Scenario::load_outline, names, base)
}

/// Returns the names to use, and the folder from which their paths start.
fn fall_back_on_settings<'a>(
    names: &'a [String],
    settings: &'a Settings,
) -> (&'a [String], &'a Path) {
    if names.is_empty() { (&settings.scenarios, settings.folder()) } else { (names, Path::new("")) }
}

/// Returns the scenarios in `names`, or else the canonical ones. Relative paths start from `base`.
///
/// Whatever is passed over, or may not mean what its author meant, is logged as a warning.
pub(crate) fn choose_scenarios_in(
    names: &[String],
    base: &Path,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    choose_with(Scenario::load, names, base)
}

fn choose_with(
    load: Loader,
    names: &[String],
    base: &Path,
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    if names.is_empty() {
        return Ok(canonical_names().filter_map(builtin).collect::<Result<_, _>>()?);
    }

    let mut scenarios = Vec::new();
    for name in names {
        let mut warn = |warning: String| tracing::warn!("{warning}");
        scenarios.extend(find_scenarios(load, name, base, &mut warn)?);
    }
    Ok(scenarios)
}

/// Reads `name` as a scenario's folder or file, a built-in name, or a folder of scenario folders,
/// in that order.
fn find_scenarios(
    load: Loader,
    name: &str,
    base: &Path,
    warn: &mut dyn FnMut(String),
) -> Result<Vec<Scenario>, ScenarioChoiceError> {
    let mut folder = base.join(name);
    let parent = folder.with_file_name("");
    if Scenario::list_definitions(&parent).contains(&folder) {
        folder = Path::new(".").join(parent);
    }

    if Scenario::is_in(&folder) {
        return Ok(vec![load_scenario(load, &folder, warn)?]);
    }
    if let Some(scenario) = builtin(name) {
        return Ok(vec![scenario?]);
    }
    if !folder.is_dir() {
        let known = canonical_names().chain(long_names()).chain(conversation_names()).collect();
        return Err(ScenarioChoiceError::Unknown { name: name.to_owned(), known });
    }

    let found = search_for_scenarios(&folder);
    if found.scenarios.is_empty() {
        return Err(ScenarioError::Missing(folder).into());
    }
    for path in found.passed_over {
        let path = path.display();
        warn(format!("{path} is left out; a scenario is a folder with a scenario.yaml"));
    }

    let mut scenarios = Vec::new();
    for folder in &found.scenarios {
        scenarios.push(match load_scenario(load, folder, warn) {
            Ok(scenario) => scenario,
            Err(error) => {
                // A task that cannot be run stays in its suite, so that no gate passes without it.
                let outline = Scenario::load_outline(folder).ok();
                let refused = outline.filter(|task| task.explain_refusal().is_some());
                let Some(refused) = refused else { return Err(error.into()) };
                warn(format!("{error}, or its trials will count as missing"));
                refused
            }
        });
    }
    Ok(scenarios)
}

fn load_scenario(
    load: Loader,
    folder: &Path,
    warn: &mut dyn FnMut(String),
) -> Result<Scenario, ScenarioError> {
    let scenario = load(folder)?;
    let definitions = Scenario::list_definitions(folder);
    let place = definitions.first().map_or(folder, |path| path).display();
    for unread in definitions.iter().skip(1) {
        warn(format!("{} is not read, because {place} is; remove one", unread.display()));
    }
    for trap in find_traps(&scenario, folder) {
        warn(format!("{place}: {trap}"));
    }
    Ok(scenario)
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
    fn every_scenario_below_a_folder_is_read_and_whatever_else_is_there_is_named() {
        let project = Project::new();
        for file in ["a/scenario.yml", "a/workspace/x/scenario.yaml", "web/b/Scenario.yaml"] {
            project.write(&format!("suite/{file}"), SOLVED_SCENARIO);
        }
        project.write("suite/a/test/check.sh", "");
        project.write("suite/loose.yaml", "prompt: Do it.");
        std::fs::create_dir(project.path().join("suite/web/empty")).unwrap();

        let mut warnings = Vec::new();
        let found = find_scenarios(Scenario::load, "suite", project.path(), &mut |text| {
            warnings.push(text)
        });

        assert_eq!(names_of(found.unwrap()), ["a", "b"]);
        let expected = ["loose.yaml is left out", "web/empty is left out", "rename it to `tests`"];
        assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
        for (warning, part) in warnings.iter().zip(expected) {
            assert!(warning.contains(part), "{warning}");
        }
        assert_eq!(names_of(choose_in(&project, "suite/a/scenario.yml").unwrap()), ["a"]);
        assert_bad_input(choose_in(&project, "suite/web/empty"), "empty has no scenario.yaml");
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
