//! This module defines the named fields of a fingerprint, which are grouped by component.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// This field of [`Component::Tools`] lists the names of the tools.
pub(super) const OFFERED_TOOLS_FIELD: &str = "offered";

/// A component is a part of a harness whose behaviour shows in its requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Component {
    /// This covers the model, its reasoning effort, its temperature and similar settings.
    Sampling,
    /// This covers the system prompt and the other text that the harness adds to the task.
    PrePrompt,
    /// This covers the tools that the model is offered.
    Tools,
    /// This covers how the harness shortens a long conversation.
    Compaction,
    /// This covers how the harness uses the provider's cache.
    Cache,
    /// This covers which tool calls the harness refuses, and what it does to their results.
    Safety,
    /// This covers headers, other hosts, side calls and unknown fields of a request.
    Telemetry,
}

/// A fingerprint describes the first request, and then each of these groups of requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RequestGroup {
    /// These are the requests of the main lane after its first.
    Later,
    /// These are the requests of all subagents.
    Subagents,
    /// These are the requests for a summary.
    Compaction,
}

/// These are the fields that describe one request, or one group of requests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fields(BTreeMap<Component, BTreeMap<String, FieldValue>>);

/// This is the value of one field of a fingerprint.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FieldValue {
    /// The value is compared as a whole.
    Setting(Value),
    /// The order of these lines matters, and a line may move to another field.
    Prose(Vec<String>),
    /// The order of these lines means nothing.
    Lines(Vec<String>),
    /// This takes the place of text that was left out.
    Digest(String),
}

impl Component {
    /// These are all the components, in order.
    pub const ALL: [Self; 7] = [
        Self::Sampling,
        Self::PrePrompt,
        Self::Tools,
        Self::Compaction,
        Self::Cache,
        Self::Safety,
        Self::Telemetry,
    ];

    /// Returns the name that reports, JSON and the settings use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sampling => "sampling",
            Self::PrePrompt => "pre_prompt",
            Self::Tools => "tools",
            Self::Compaction => "compaction",
            Self::Cache => "cache",
            Self::Safety => "safety",
            Self::Telemetry => "telemetry",
        }
    }

    pub(crate) fn is_same_in_every_scenario(self) -> bool {
        matches!(self, Self::Sampling | Self::Tools | Self::Compaction)
    }

    /// Returns the component that a selector such as `sampling` or `sampling.effort` belongs to.
    pub fn of(selector: &str) -> Result<Self, String> {
        let name = selector.split(['.', '=']).next().unwrap_or_default();
        Self::ALL.into_iter().find(|component| component.name() == name).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("`{selector}` starts with none of {names}")
        })
    }
}

impl RequestGroup {
    pub(super) const ALL: [Self; 3] = [Self::Later, Self::Subagents, Self::Compaction];

    /// Returns the word that follows a field's name, as in `sampling.effort.later`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Later => "later",
            Self::Subagents => "subagents",
            Self::Compaction => "compaction",
        }
    }

    /// Splits a field or a selector into its own name and the group that it ends with, if any.
    pub(super) fn split(field: &str) -> (&str, Option<Self>) {
        let Some((name, last_word)) = field.rsplit_once('.') else { return (field, None) };
        match Self::ALL.into_iter().find(|group| group.name() == last_word) {
            Some(group) => (name, Some(group)),
            None => (field, None),
        }
    }
}

impl Fields {
    /// Reduces each text to a digest. The tools keep their names, so that a loss can be named.
    pub(super) fn abridge(&mut self) {
        for (field, value) in self.0.values_mut().flatten() {
            if field != OFFERED_TOOLS_FIELD {
                *value = value.abridged();
            }
        }
    }

    /// Reduces only prose to digests, and keeps lists of names.
    pub(super) fn abridge_prose(&mut self) {
        for value in self.0.values_mut().flat_map(BTreeMap::values_mut) {
            if matches!(value, FieldValue::Prose(_)) {
                *value = value.abridged();
            }
        }
    }

    /// Stores a field, unless its value is null or has no lines.
    pub(super) fn set(
        &mut self,
        component: Component,
        field: impl Into<String>,
        value: FieldValue,
    ) {
        if !value.is_empty() {
            self.0.entry(component).or_default().insert(field.into(), value);
        }
    }

    pub(super) fn get(&self, component: Component, field: &str) -> Option<&FieldValue> {
        self.0.get(&component)?.get(field)
    }

    /// Returns the lines of a field. There are none if it is missing or is not text.
    pub(super) fn lines(&self, component: Component, field: &str) -> &[String] {
        self.get(component, field).and_then(FieldValue::lines).unwrap_or_default()
    }

    pub(super) fn remove(&mut self, component: Component, field: &str) -> Option<FieldValue> {
        self.0.get_mut(&component)?.remove(field)
    }

    /// Returns the component, the name and the value of every field.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Component, &str, &FieldValue)> {
        self.0.iter().flat_map(|(&component, fields)| {
            fields.iter().map(move |(field, value)| (component, field.as_str(), value))
        })
    }
}

impl FieldValue {
    /// Returns a value with the lines in sorted order, each of them once.
    pub(super) fn distinct_lines(lines: impl IntoIterator<Item = String>) -> Self {
        let distinct: BTreeSet<String> = lines.into_iter().collect();
        Self::Lines(distinct.into_iter().collect())
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Setting(value) => value.is_null(),
            Self::Prose(lines) | Self::Lines(lines) => lines.is_empty(),
            Self::Digest(_) => false,
        }
    }

    /// Returns the lines, or `None` if the value is not text.
    pub(super) fn lines(&self) -> Option<&[String]> {
        match self {
            Self::Prose(lines) | Self::Lines(lines) => Some(lines),
            Self::Setting(_) | Self::Digest(_) => None,
        }
    }

    /// Reduces text to a digest. The lines are sorted first, so that moving one changes nothing.
    pub(super) fn abridged(&self) -> Self {
        let Some(lines) = self.lines() else { return self.clone() };
        let mut lines = lines.to_vec();
        lines.sort();

        let characters: usize = lines.iter().map(|line| line.chars().count()).sum();
        Self::Digest(format!("{characters} characters, {}", short_digest(&lines)))
    }
}

/// Returns the first eight hexadecimal digits of a hash of the content's JSON.
pub(crate) fn short_digest(content: &impl Serialize) -> String {
    let hash = blake3::hash(json!(content).to_string().as_bytes());
    format!("{:.8}", hash.to_hex().as_str())
}
