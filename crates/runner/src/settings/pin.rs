//! This module changes the version that an arm pins, and leaves the rest of the file as it was written.

use std::fs;

use canarygrid_scenarios::parse_yaml;
use serde_json::Value;

use super::error::SettingsError;
use super::file::Settings;

impl Settings {
    /// Makes the listed `arm` pin `version` in the file. These settings themselves do not change.
    pub(crate) fn write_pin(&self, arm: &str, version: &str) -> Result<(), SettingsError> {
        let path = self.path();
        let write_error = |source| SettingsError::Write { path: path.to_owned(), source };
        let text = fs::read_to_string(path).map_err(write_error)?;
        let parse = |text: &str| parse_yaml::<Value>(path, text.as_bytes());

        let old = self.arms.get(arm).map_or("", |entry| &entry.harness);
        let new = format!("{}@{version}", old.rsplit_once('@').map_or(old, |(harness, _)| harness));
        let mut expected = parse(&text)?;
        if let Some(entry) = expected.get_mut("arms").and_then(|arms| arms.get_mut(arm)) {
            entry["harness"] = new.as_str().into();
        }

        // Comments and other arms may have the same words, so each place is tried.
        let places = text.match_indices(old).map(|(start, _)| (start, start + old.len()));
        let mut edits =
            places.map(|(start, end)| format!("{}{new}{}", &text[..start], &text[end..]));
        match edits.find(|edited| parse(edited).is_ok_and(|value| value == expected)) {
            Some(edited) => fs::write(path, edited).map_err(write_error),
            None => Err(self.invalid(format!(
                "the arm {arm} shares its `harness` with another entry; write {new} there by hand"
            ))),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::test_support::{Project, assert_bad_input};

    #[test]
    fn only_the_arms_own_pin_changes() {
        let yaml = "# codex@1 is good.\r\narms:\r\n  a: {harness: codex@1}\r\n  b: {harness: 'codex@1'} # ours\r\n";
        let project = Project::new();
        let settings = project.settings(yaml);

        settings.write_pin("b", "2").unwrap();

        let written = std::fs::read_to_string(settings.path()).unwrap();
        assert_eq!(written, yaml.replace("'codex@1'", "'codex@2'"));
    }

    #[test]
    fn a_pin_that_two_arms_share_is_left_to_the_user() {
        let project = Project::new();
        let settings = project.settings("arms: {a: &both {harness: codex@1}, b: *both}");
        assert_bad_input(settings.write_pin("a", "2"), "write codex@2 there by hand");
    }
}
