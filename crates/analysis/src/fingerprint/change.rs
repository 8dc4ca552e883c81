//! This module describes a change to one field of a fingerprint.

use serde::Serialize;
use serde_json::Value;

use super::fields::{Component, OFFERED_TOOLS_FIELD, RequestGroup, short_digest};

/// This stands between the old and the new name of a tool that was renamed.
pub(super) const RENAME_ARROW: &str = " → ";

/// This says how one field differs between two fingerprints.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct FingerprintChange {
    /// The field belongs to this component.
    pub component: Component,
    /// This is the name of the field.
    pub field: String,
    /// This says what changed in the field.
    #[serde(flatten)]
    pub difference: Difference,
}

/// A difference is either a new value of a setting, or changed lines of a text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Difference {
    /// A setting has another value. Null means that it is not set.
    Setting { before: Value, after: Value },
    /// A text has other lines. `moved` holds those that are new here, but were elsewhere before.
    /// For a list of tools, it holds `OLD → NEW` for each tool that was renamed.
    Text { added: Vec<String>, removed: Vec<String>, moved: Vec<String> },
}

impl Difference {
    /// Formats one value of a setting for a reader.
    pub fn format_value(value: &Value) -> String {
        match value {
            Value::Null => "unset".to_owned(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Setting { before, after } => is_same_json(before, after),
            Self::Text { added, removed, moved } => {
                added.is_empty() && removed.is_empty() && moved.is_empty()
            }
        }
    }
}

impl FingerprintChange {
    /// Returns the component and the field, such as `sampling.effort`.
    pub fn path(&self) -> String {
        format!("{}.{}", self.component.name(), self.field)
    }

    /// Returns whether `selector` is this change's path, or a part of it that ends at a dot.
    pub fn is_under(&self, selector: &str) -> bool {
        let starts_with_selector = |path: &str| {
            path.strip_prefix(selector).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        // A selector may name a tool without its namespace.
        let short_path = match (self.component, self.field.rsplit_once("__")) {
            (Component::Tools, Some((_namespace, field))) => Some(format!("tools.{field}")),
            _ => None,
        };
        starts_with_selector(&self.path())
            || short_path.is_some_and(|path| starts_with_selector(&path))
    }

    /// Returns the old and the new name of each tool that this change renames.
    pub fn renamed_tools(&self) -> Vec<(&str, &str)> {
        match &self.difference {
            Difference::Text { moved, .. } if self.lists_tools() => {
                moved.iter().filter_map(|line| line.split_once(RENAME_ARROW)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns whether this is a change to the tools that some requests offer.
    pub(super) fn lists_tools(&self) -> bool {
        self.component == Component::Tools
            && RequestGroup::split(&self.field).0 == OFFERED_TOOLS_FIELD
    }

    /// Returns the requests that this change is about, unless it is about the first.
    pub(super) fn request_group(&self) -> Option<RequestGroup> {
        RequestGroup::split(&self.field).1
    }

    /// Returns the entry for `gate.accept` that accepts this change and no other, such as
    /// `sampling.effort=medium`.
    pub fn accept_entry(&self) -> String {
        format!("{}={}", self.path(), self.name_new_value())
    }

    /// Returns the new value if it is a plain word, and otherwise a digest.
    pub(crate) fn name_new_value(&self) -> String {
        match &self.difference {
            Difference::Setting { after, .. } if needs_no_quoting(after) => {
                Difference::format_value(after)
            }
            Difference::Setting { after, .. } => short_digest(after),
            Difference::Text { added, removed, .. } => short_digest(&(added, removed)),
        }
    }
}

/// Numbers are compared by value, because a tool that formats a baseline may turn `1.0` into `1`.
fn is_same_json(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len()
                && left.iter().zip(right).all(|(left, right)| is_same_json(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(name, value)| {
                    right.get(name).is_some_and(|other| is_same_json(value, other))
                })
        }
        _ => left == right,
    }
}

fn needs_no_quoting(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => true,
        Value::String(text) => {
            text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        }
        Value::Array(_) | Value::Object(_) => false,
    }
}
