//! This module finds the settings file in a folder, and names the files that only look like it.

use std::path::{Path, PathBuf};

use super::error::SettingsError;

pub(super) const FILE_NAME: &str = "canarygrid.yaml";

/// A file with one of these names, in upper or lower case, is the settings file.
const ACCEPTED_NAMES: [&str; 2] = [FILE_NAME, "canarygrid.yml"];
/// A user who gives a file one of these endings probably means it to hold the settings.
const SETTINGS_ENDINGS: [&str; 6] = [".yaml", ".yml", ".yaml.txt", ".yml.txt", ".toml", ".json"];

/// What a folder holds by way of settings.
#[derive(Debug, Default)]
pub(super) struct FoundSettings {
    /// This is the name of the file to read, if there is one.
    pub(super) file: Option<PathBuf>,
    /// Each of these names a file that looks like settings and is not read.
    pub(super) warnings: Vec<String>,
}

/// Looks for the settings file in `folder`. The usual name goes before any other.
pub(super) fn find_settings(folder: &Path) -> Result<FoundSettings, SettingsError> {
    let names = list_similar_names(folder);
    let accepted: Vec<&str> = names
        .iter()
        .map(String::as_str)
        .filter(|name| ACCEPTED_NAMES.contains(&name.to_lowercase().as_str()))
        .collect();

    let chosen = match accepted[..] {
        _ if accepted.contains(&FILE_NAME) => Some(FILE_NAME),
        // A folder that cannot be listed may still let its files be read.
        [] => Some(FILE_NAME).filter(|name| folder.join(name).exists()),
        [only] => Some(only),
        _ => return Err(SettingsError::SeveralFiles(accepted.join(" and "))),
    };

    let mut warnings = Vec::new();
    for name in &names {
        match chosen {
            Some(chosen) if chosen == name => {}
            Some(chosen) => warnings.push(format!(
                "{name} is not read, because the settings are in {chosen}; keep only one of them"
            )),
            None => warnings.push(format!(
                "{name} is not read; if it holds the settings, save them as YAML in {FILE_NAME}"
            )),
        }
    }
    Ok(FoundSettings { file: chosen.map(PathBuf::from), warnings })
}

/// Lists, in order, the names in `folder` that a user could take for that of the settings file.
fn list_similar_names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| is_similar_name(name))
        .collect();
    names.sort();
    names
}

fn is_similar_name(name: &str) -> bool {
    let plain = name.trim().trim_start_matches('.').to_lowercase().replace(['-', '_', ' '], "");
    let ending = plain.strip_prefix("canarygrid").map(|rest| rest.trim_start_matches(".config"));
    ending.is_some_and(|ending| SETTINGS_ENDINGS.contains(&ending))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, assert_bad_input};

    fn find_among(names: &[&str]) -> Result<FoundSettings, SettingsError> {
        let project = Project::new();
        for name in names {
            project.write(name, "");
        }
        find_settings(project.path())
    }

    #[test]
    fn either_ending_is_read_in_any_case() {
        for name in ["canarygrid.yaml", "canarygrid.yml", "Canarygrid.yaml", "CanaryGrid.YML"] {
            let found = find_among(&[name, "canarygrid-nightly.yaml", "other.yaml"]).unwrap();
            assert_eq!(found.file, Some(name.into()));
            assert!(found.warnings.is_empty(), "{found:?}");
        }
    }

    #[test]
    fn a_file_that_only_looks_like_settings_is_named() {
        for name in
            [".canarygrid.yml", "canary-grid.yaml", "canarygrid.yaml.txt", "canarygrid.toml"]
        {
            let found = find_among(&[name]).unwrap();
            assert_eq!(found.file, None);
            assert!(found.warnings[0].starts_with(&format!("{name} is not read")), "{found:?}");
        }
    }

    #[test]
    fn of_two_files_only_the_usual_name_is_chosen() {
        let found = find_among(&["Canarygrid.yml", FILE_NAME]).unwrap();
        assert_eq!(found.file, Some(FILE_NAME.into()));
        assert!(found.warnings[0].starts_with("Canarygrid.yml is not read"), "{found:?}");

        let refused = find_among(&["Canarygrid.yaml", "canarygrid.yml"]);
        assert_bad_input(refused, "Canarygrid.yaml and canarygrid.yml");
    }
}
