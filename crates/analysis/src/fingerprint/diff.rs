//! The differences between two fingerprints, by component.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;
use similar::{Algorithm, ChangeTag};

use super::take::OFFERED;
use super::{Component, Fingerprint, Trait, digest};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FingerprintChange {
    pub component: Component,
    pub field: String,
    #[serde(flatten)]
    pub difference: Difference,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Difference {
    /// Null is unset.
    Setting { before: Value, after: Value },
    /// `moved` holds lines that are new to their place, and were elsewhere before.
    Text { added: Vec<String>, removed: Vec<String>, moved: Vec<String> },
}

impl Difference {
    /// One side of a setting, for a reader.
    pub fn spell(value: &Value) -> String {
        match value {
            Value::Null => "unset".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

impl FingerprintChange {
    /// Such as `sampling.effort`.
    pub fn path(&self) -> String {
        format!("{}.{}", self.component.name(), self.field)
    }

    /// Whether `selector` is this change's path, or a part of it that ends at a dot.
    pub fn is_under(&self, selector: &str) -> bool {
        self.path()
            .strip_prefix(selector)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// Names this change and no other, such as `sampling.effort=medium`.
    pub fn token(&self) -> String {
        let is_plain = |text: &String| {
            text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        };
        let value = match &self.difference {
            Difference::Setting { after: Value::Null, .. } => "unset".to_owned(),
            Difference::Setting { after: Value::String(text), .. } if is_plain(text) => {
                text.clone()
            }
            Difference::Setting { after: after @ (Value::Number(_) | Value::Bool(_)), .. } => {
                after.to_string()
            }
            Difference::Setting { after, .. } => digest(after),
            Difference::Text { added, removed, .. } => digest(&(added, removed)),
        };
        format!("{}={value}", self.path())
    }
}

pub fn diff(before: &Fingerprint, after: &Fingerprint) -> Vec<FingerprintChange> {
    let fields = [before, after].into_iter().flat_map(|fingerprint| &fingerprint.0);
    let fields: BTreeSet<(Component, &str)> = fields
        .flat_map(|(component, traits)| traits.keys().map(|field| (*component, field.as_str())))
        .collect();

    let mut changes = Vec::new();
    let mut prose = Vec::new();
    for (component, field) in fields {
        let (old, new) = (before.get(component, field), after.get(component, field));
        if old == new || belongs_to_a_tool_on_one_side(component, field, [before, after]) {
            continue;
        }
        let difference = match [old, new].map(|side| side.map_or(Some(&[][..]), Trait::lines)) {
            [Some(old_lines), Some(new_lines)] if matches!(old.or(new), Some(Trait::Prose(_))) => {
                prose.push(changes.len());
                in_order(old_lines, new_lines)
            }
            [Some(old_lines), Some(new_lines)] => Difference::Text {
                added: surplus(new_lines, old_lines),
                removed: surplus(old_lines, new_lines),
                moved: Vec::new(),
            },
            _ => Difference::Setting { before: as_setting(old), after: as_setting(new) },
        };
        changes.push(FingerprintChange { component, field: field.to_owned(), difference });
    }
    find_moves(&mut changes, &prose);
    changes.retain(|change| match &change.difference {
        Difference::Setting { before, after } => before != after,
        Difference::Text { added, removed, moved } => {
            [added, removed, moved].iter().any(|lines| !lines.is_empty())
        }
    });
    changes
}

/// `tools.offered` reports such a tool; its whole description would only bury the rest.
fn belongs_to_a_tool_on_one_side(
    component: Component,
    field: &str,
    sides: [&Fingerprint; 2],
) -> bool {
    let Some((tool, _)) = field.rsplit_once('.').filter(|_| component == Component::Tools) else {
        return false;
    };
    let offers = |side: &&Fingerprint| {
        side.get(component, OFFERED)
            .and_then(Trait::lines)
            .is_some_and(|names| names.iter().any(|name| name == tool))
    };
    !sides.iter().all(offers)
}

fn as_setting(value: Option<&Trait>) -> Value {
    match value.map(Trait::abridged) {
        Some(Trait::Setting(value)) => value,
        Some(Trait::Digest(digest)) => digest.into(),
        _ => Value::Null,
    }
}

fn in_order(old: &[String], new: &[String]) -> Difference {
    let operations = similar::capture_diff_slices(Algorithm::Myers, old, new);
    let tagged = |tag| {
        let changes = operations.iter().flat_map(|operation| operation.iter_changes(old, new));
        changes.filter(|change| change.tag() == tag).map(|change| change.value()).collect()
    };
    Difference::Text {
        added: tagged(ChangeTag::Insert),
        removed: tagged(ChangeTag::Delete),
        moved: Vec::new(),
    }
}

/// Lines with how often each occurs.
#[derive(Default, Clone)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn add(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| *self.0.entry(line.clone()).or_default() += 1);
    }

    fn take(&mut self, line: &str) -> bool {
        self.0.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// The lines of `ours` that `theirs` has fewer of.
pub(crate) fn surplus(ours: &[String], theirs: &[String]) -> Vec<String> {
    let mut tally = Tally::default();
    tally.add(theirs);
    ours.iter().filter(|line| !tally.take(line)).cloned().collect()
}

/// A line that was removed in one place and added in another has only moved.
fn find_moves(changes: &mut [FingerprintChange], prose: &[usize]) {
    let (mut all_added, mut all_removed) = (Tally::default(), Tally::default());
    for &index in prose {
        if let Difference::Text { added, removed, .. } = &changes[index].difference {
            all_added.add(added);
            all_removed.add(removed);
        }
    }
    for &index in prose {
        if let Difference::Text { added, removed, moved } = &mut changes[index].difference {
            moved.extend(added.extract_if(.., |line| all_removed.take(line)));
            removed.retain(|line| !all_added.take(line));
        }
    }
}
