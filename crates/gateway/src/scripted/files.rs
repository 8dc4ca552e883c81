//! Follows the workspace through a solution's edits, for dialects that quote whole lines.

use std::collections::BTreeMap;

use canarygrid_scenarios::{Scenario, Step};

pub(super) struct Files<'a> {
    scenario: &'a Scenario,
    pub(super) changed: BTreeMap<&'a str, String>,
}

/// An edit or a write, in whole lines.
pub(super) struct Change<'a> {
    pub(super) path: &'a str,
    pub(super) old: String,
    pub(super) new: String,
}

impl<'a> Files<'a> {
    pub(super) fn of(scenario: &'a Scenario) -> Self {
        Self { scenario, changed: BTreeMap::new() }
    }

    /// `None` for a step that is neither an edit nor a write.
    pub(super) fn apply(&mut self, step: &'a Step) -> Option<Change<'a>> {
        let (Step::Edit { path, new, .. } | Step::Write { path, content: new }) = step else {
            return None;
        };
        let original = || {
            String::from_utf8_lossy(
                self.scenario.files.file(format!("workspace/{path}")).unwrap_or_default(),
            )
            .into_owned()
        };
        let file = self.changed.entry(path).or_insert_with(original);
        let (old, new) = match step {
            Step::Edit { old, .. } => widen_to_lines(file, old, new),
            _ => (file.clone(), new.clone()),
        };
        *file = file.replacen(&old, &new, 1);
        Some(Change { path, old, new })
    }
}

impl Change<'_> {
    /// In the format of OpenAI's `apply_patch` tool.
    pub(super) fn as_patch(&self) -> String {
        let marked = |mark: char, text: &str| {
            text.lines().map(|line| format!("{mark}{line}\n")).collect::<String>()
        };
        let Self { path, old, new } = self;
        let action = if old.is_empty() {
            format!("Add File: {path}")
        } else {
            format!("Update File: {path}\n@@")
        };
        format!(
            "*** Begin Patch\n*** {action}\n{}{}*** End Patch\n",
            marked('-', old),
            marked('+', new)
        )
    }
}

fn widen_to_lines(file: &str, old: &str, new: &str) -> (String, String) {
    let Some((before, after)) = file.split_once(old) else {
        return (old.to_owned(), new.to_owned());
    };
    let head = before.rsplit('\n').next().unwrap_or_default();
    let tail = if old.ends_with('\n') {
        ""
    } else {
        after.split_inclusive('\n').next().unwrap_or_default()
    };
    (format!("{head}{old}{tail}"), format!("{head}{new}{tail}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_within_a_line_replaces_the_whole_line() {
        assert_eq!(
            widen_to_lines("a\nx = 1 + 2\nb\n", "1", "3"),
            ("x = 1 + 2\n".into(), "x = 3 + 2\n".into())
        );
    }
}
