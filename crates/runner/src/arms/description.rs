//! This module reads and writes the words that name an arm at some version.

use std::path::Path;

use canarygrid_harnesses::builtin_names;

use crate::settings::{ArmSettings, Settings};

/// `NAME@VERSION` means the harness if a harness and a listed arm have the same name. With this in
/// front, it means the arm.
const LISTED_ARM_PREFIX: &str = "arms.";

/// Splits `harness@version`, unless the whole text is the path of a file.
pub(super) fn split_version<'a>(text: &'a str, base: &Path) -> (&'a str, Option<&'a str>) {
    match text.rsplit_once('@') {
        Some((harness, version)) if !base.join(text).is_file() => (harness, Some(version)),
        _ => (text, None),
    }
}

/// Returns the name and the settings of the listed arm that `description` means, which is `NAME` or
/// `NAME@VERSION`.
pub(super) fn find_listed(settings: &Settings, description: &str) -> Option<(String, ArmSettings)> {
    let name = name_listed_arm(settings, description)?;
    let mut entry = settings.arms.get(name)?.clone();
    let Some((_, version)) = description.rsplit_once('@').filter(|_| name != description) else {
        return Some((name.to_owned(), entry));
    };
    entry.harness = format!("{}@{version}", split_version(&entry.harness, settings.folder()).0);
    Some((format!("{name}@{version}"), entry))
}

/// Returns the words that name the same arm as `description`, with its harness at `version`.
pub(crate) fn describe_at_version(settings: &Settings, description: &str, version: &str) -> String {
    if !settings.arms.contains_key(description) {
        format!("{}@{version}", split_version(description, Path::new("")).0)
    } else if names_a_harness(description) {
        format!("{LISTED_ARM_PREFIX}{description}@{version}")
    } else {
        format!("{description}@{version}")
    }
}

/// Returns the name under `arms` that `description` means, if it means one.
pub(crate) fn name_listed_arm<'a>(settings: &Settings, description: &'a str) -> Option<&'a str> {
    if settings.arms.contains_key(description) {
        return Some(description);
    }
    let (name, _version) = description.rsplit_once('@')?;
    let name = name.strip_prefix(LISTED_ARM_PREFIX).or((!names_a_harness(name)).then_some(name))?;
    settings.arms.contains_key(name).then_some(name)
}

fn names_a_harness(name: &str) -> bool {
    builtin_names().any(|builtin| builtin == name) || Path::new(name).is_file()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::Project;

    #[test]
    fn a_listed_arm_keeps_its_settings_at_another_version_even_if_a_harness_has_its_name() {
        let yaml = "arms: {mine: &arm {harness: codex@1, model: ours}, codex: *arm}";
        let settings = Project::new().settings(yaml);

        for arm in ["mine", "codex"] {
            let description = describe_at_version(&settings, arm, "2");
            let (name, entry) = find_listed(&settings, &description).unwrap();
            assert_eq!(name, format!("{arm}@2"));
            assert_eq!((&*entry.harness, entry.model.as_deref()), ("codex@2", Some("ours")));
        }
        assert!(find_listed(&settings, "codex@2").is_none());
        assert_eq!(describe_at_version(&settings, "aider@1", "2"), "aider@2");
    }
}
