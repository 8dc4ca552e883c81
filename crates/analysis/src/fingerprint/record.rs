//! This module defines what a fingerprint holds, and how a baseline stores it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use canarygrid_wire::PrefixBreak;
use serde::{Deserialize, Serialize};

use super::fields::{Component, FieldValue, Fields, RequestGroup, short_digest};
use super::tools::ToolsByName;

/// A fingerprint records what a harness sent to the model in one trial.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// These describe the first request, and what the harness then added to its conversation.
    #[serde(flatten)]
    pub(super) fields: Fields,
    /// The first release took no details, so its baselines have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) details: Option<Details>,
}

/// These parts of a fingerprint are compared only if both sides have them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    pub(super) groups: BTreeMap<RequestGroup, Fields>,
    /// A live model decides which lanes there are, so a lane that is missing means nothing.
    pub(super) is_live: bool,
    pub(super) tools: ToolsByName,
    /// Each list holds the names that one tool has in different versions.
    pub(super) tool_aliases: Vec<Vec<String>>,
    /// These fields of `cache` are read from unmasked requests. Each replaces the field of its name.
    pub(super) unmasked_cache: BTreeMap<String, bool>,
    /// These explain a comparison, and are not compared. They quote prompts, so no baseline has them.
    #[serde(skip)]
    pub(crate) prefix_breaks: Vec<PrefixBreak>,
    /// For each abridged text of the pre-prompt, this has the digests of its lines, between spaces.
    pub(super) line_digests: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) invalid_masks: Vec<String>,
}

impl Fingerprint {
    /// Adds the names under which other versions of the harness offer the same tool, with one list
    /// for each tool. A tool that goes from one of its names to another is not lost.
    #[must_use]
    pub fn with_tool_aliases(mut self, aliases: Vec<Vec<String>>) -> Self {
        if let Some(details) = &mut self.details {
            details.tool_aliases = aliases;
        }
        self
    }

    /// Returns how many characters of its own the harness sent in its first request: its system
    /// prompt, its reminders and its tools. It is `None` for an abridged fingerprint.
    pub fn count_prompt_characters(&self) -> Option<usize> {
        let mut characters = 0;
        for (component, field, value) in self.fields.iter() {
            let is_prompt = matches!(component, Component::PrePrompt | Component::Tools);
            if is_prompt && field != "later_reminders" {
                characters += match value {
                    FieldValue::Prose(lines) | FieldValue::Lines(lines) => {
                        lines.iter().map(|line| line.trim().chars().count()).sum()
                    }
                    FieldValue::Setting(_) => 0,
                    FieldValue::Digest(_) => return None,
                };
            }
        }
        Some(characters)
    }

    /// Reduces each text to a digest, so that the fingerprint is small and quotes no vendor's prompt.
    pub fn abridged(mut self) -> Self {
        if let Some(details) = &mut self.details {
            for (component, field, value) in self.fields.iter() {
                if let (Component::PrePrompt, FieldValue::Prose(lines)) = (component, value) {
                    let digests: Vec<String> = lines.iter().map(short_digest).collect();
                    details.line_digests.insert(field.to_owned(), digests.join(" "));
                }
            }
            details.prefix_breaks.clear();
            for fields in details.groups.values_mut() {
                fields.abridge_prose();
            }
        }
        self.fields.abridge();
        self
    }

    /// Returns a caveat for each of the manifest's masks that could not be applied.
    pub(crate) fn list_caveats(&self) -> impl Iterator<Item = String> {
        self.details.iter().flat_map(|details| &details.invalid_masks).map(|pattern| {
            format!("the mask `{pattern}` is no regular expression, so it hid nothing; correct it in the manifest")
        })
    }

    pub(super) fn group(&self, group: RequestGroup) -> Option<&Fields> {
        self.details.as_ref()?.groups.get(&group)
    }

    /// Returns the fields, with each abridged line of the pre-prompt that `other` has in full. The
    /// lines that only `other` has can then be quoted, although this fingerprint holds no text.
    pub(super) fn restore_pre_prompt(&self, other: &Self) -> Fields {
        let mut fields = self.fields.clone();
        let Some(details) = self.details.as_ref().filter(|_| other.details.is_some()) else {
            return fields;
        };

        let other_lines =
            other.fields.iter().filter(|(component, ..)| *component == Component::PrePrompt);
        let lines_by_digest: HashMap<String, &String> = other_lines
            .flat_map(|(_, _, value)| value.lines().unwrap_or_default())
            .map(|line| (short_digest(line), line))
            .collect();
        for (field, digests) in &details.line_digests {
            let lines = digests.split(' ').map(|digest| match lines_by_digest.get(digest) {
                Some(&line) => line.clone(),
                None => format!("<line {digest} of a baseline>"),
            });
            fields.set(Component::PrePrompt, field, FieldValue::Prose(lines.collect()));
        }
        fields
    }
}

/// Returns the fingerprints that a baseline keeps, abridged. They differ little between scenarios,
/// so it keeps only the first, and each one that is the first to have some group of requests.
pub(crate) fn select_for_baseline(
    fingerprints: &BTreeMap<String, Fingerprint>,
) -> BTreeMap<String, Fingerprint> {
    let mut selected = BTreeMap::new();
    let mut seen_groups: BTreeSet<&RequestGroup> = BTreeSet::new();
    for (scenario, fingerprint) in fingerprints {
        let count_before = seen_groups.len();
        seen_groups.extend(fingerprint.details.iter().flat_map(|details| details.groups.keys()));
        if selected.is_empty() || seen_groups.len() > count_before {
            selected.insert(scenario.clone(), fingerprint.clone().abridged());
        }
    }
    selected
}
