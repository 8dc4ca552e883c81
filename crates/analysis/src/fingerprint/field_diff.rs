//! This module compares two sets of fields, one field at a time.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use similar::{Algorithm, ChangeTag};

use super::change::{Difference, FingerprintChange};
use super::fields::{Component, FieldValue, Fields};

/// Returns a change for each field that differs, ordered by component and then by field.
pub(super) fn diff_fields(before: &Fields, after: &Fields) -> Vec<FingerprintChange> {
    let fields: BTreeSet<(Component, &str)> =
        before.iter().chain(after.iter()).map(|(component, field, _)| (component, field)).collect();

    let mut changes = Vec::new();
    let mut prose_positions = Vec::new();
    for (component, field) in fields {
        let old = before.get(component, field);
        let new = after.get(component, field);
        if old == new {
            continue;
        }

        let is_prose = matches!(old.or(new), Some(FieldValue::Prose(_)));
        let difference = match (read_lines(old), read_lines(new)) {
            (Some(old_lines), Some(new_lines)) if is_prose => {
                prose_positions.push(changes.len());
                diff_ordered_lines(old_lines, new_lines)
            }
            (Some(old_lines), Some(new_lines)) => Difference::Text {
                added: subtract_lines(new_lines, old_lines),
                removed: subtract_lines(old_lines, new_lines),
                moved: Vec::new(),
            },
            _ => Difference::Setting { before: read_setting(old), after: read_setting(new) },
        };
        changes.push(FingerprintChange { component, field: field.to_owned(), difference });
    }

    mark_moved_lines(&mut changes, &prose_positions);
    changes.retain(|change| !change.difference.is_empty());
    changes
}

/// Returns a field's lines, or `None` if it is not text. A missing field is a text without lines.
fn read_lines(value: Option<&FieldValue>) -> Option<&[String]> {
    match value {
        Some(value) => value.lines(),
        None => Some(&[]),
    }
}

/// Returns a field as one value. Text is reduced to its digest, and a missing field is null.
fn read_setting(value: Option<&FieldValue>) -> Value {
    match value.map(FieldValue::abridged) {
        Some(FieldValue::Setting(value)) => value,
        Some(FieldValue::Digest(digest)) => digest.into(),
        _ => Value::Null,
    }
}

fn diff_ordered_lines(old: &[String], new: &[String]) -> Difference {
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        for change in operation.iter_changes(old, new) {
            match change.tag() {
                ChangeTag::Insert => added.push(change.value()),
                ChangeTag::Delete => removed.push(change.value()),
                ChangeTag::Equal => {}
            }
        }
    }
    Difference::Text { added, removed, moved: Vec::new() }
}

/// This counts how often each line occurs.
#[derive(Default)]
struct LineCounts(BTreeMap<String, usize>);

impl LineCounts {
    fn add(&mut self, lines: &[String]) {
        for line in lines {
            *self.0.entry(line.clone()).or_default() += 1;
        }
    }

    /// Removes one occurrence of a line, and returns whether there was one.
    fn remove_one(&mut self, line: &str) -> bool {
        match self.0.get_mut(line) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

/// Returns what is left of `lines` after one occurrence is removed for each line of `subtracted`.
pub(crate) fn subtract_lines(lines: &[String], subtracted: &[String]) -> Vec<String> {
    let mut counts = LineCounts::default();
    counts.add(subtracted);
    lines.iter().filter(|line| !counts.remove_one(line)).cloned().collect()
}

/// A line of prose that was removed in one place and added in another has only moved.
fn mark_moved_lines(changes: &mut [FingerprintChange], prose_positions: &[usize]) {
    let mut all_added = LineCounts::default();
    let mut all_removed = LineCounts::default();
    for &position in prose_positions {
        if let Difference::Text { added, removed, .. } = &changes[position].difference {
            all_added.add(added);
            all_removed.add(removed);
        }
    }

    for &position in prose_positions {
        if let Difference::Text { added, removed, moved } = &mut changes[position].difference {
            moved.extend(added.extract_if(.., |line| all_removed.remove_one(line)));
            removed.retain(|line| !all_added.remove_one(line));
        }
    }
}
