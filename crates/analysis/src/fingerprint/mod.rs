//! What a harness sends to the model, with the parts that vary between runs masked.

mod blocking;
mod diff;
mod mask;
mod take;

use std::collections::BTreeMap;

pub use blocking::Blocking;
pub(crate) use diff::surplus;
pub use diff::{Difference, FingerprintChange, diff};
pub use mask::Mask;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Component {
    Sampling,
    PrePrompt,
    Tools,
    Compaction,
    Cache,
    Safety,
    Telemetry,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint(BTreeMap<Component, BTreeMap<String, Trait>>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trait {
    Setting(Value),
    /// Lines whose order matters, and which may move to another field.
    Prose(Vec<String>),
    /// Lines whose order means nothing.
    Lines(Vec<String>),
    /// Stands in for text that was left out.
    Digest(String),
}

impl Component {
    pub const ALL: [Self; 7] = [
        Self::Sampling,
        Self::PrePrompt,
        Self::Tools,
        Self::Compaction,
        Self::Cache,
        Self::Safety,
        Self::Telemetry,
    ];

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

    /// Whether it is the same in every scenario.
    pub(crate) fn ignores_the_task(self) -> bool {
        matches!(self, Self::Sampling | Self::Tools | Self::Compaction)
    }

    /// The component that `sampling` or `sampling.effort` belongs to.
    pub fn of(selector: &str) -> Result<Self, String> {
        let name = selector.split(['.', '=']).next().unwrap_or_default();
        let names = || Self::ALL.map(Self::name).join(", ");
        Self::ALL
            .into_iter()
            .find(|component| component.name() == name)
            .ok_or_else(|| format!("`{selector}` starts with none of {}", names()))
    }
}

impl Fingerprint {
    /// With each long text reduced to a digest, so that it is small and quotes no vendor's prompt.
    pub fn abridged(mut self) -> Self {
        for (field, value) in self.0.values_mut().flatten() {
            if field != take::OFFERED {
                *value = value.abridged();
            }
        }
        self
    }

    fn set(&mut self, component: Component, field: impl Into<String>, value: Trait) {
        let is_empty = matches!(&value, Trait::Setting(Value::Null))
            || value.lines().is_some_and(<[_]>::is_empty);
        if !is_empty {
            self.0.entry(component).or_default().insert(field.into(), value);
        }
    }

    fn get(&self, component: Component, field: &str) -> Option<&Trait> {
        self.0.get(&component)?.get(field)
    }
}

impl Trait {
    fn lines(&self) -> Option<&[String]> {
        match self {
            Self::Prose(lines) | Self::Lines(lines) => Some(lines),
            Self::Setting(_) | Self::Digest(_) => None,
        }
    }

    /// Of the sorted lines, so that text which only moved within a field keeps its digest.
    fn abridged(&self) -> Self {
        let Some(lines) = self.lines() else { return self.clone() };
        let mut lines = lines.to_vec();
        lines.sort();
        Self::Digest(format!(
            "{} characters, {}",
            lines.iter().map(|line| line.chars().count()).sum::<usize>(),
            digest(&lines)
        ))
    }
}

fn digest(content: &impl Serialize) -> String {
    format!(
        "{:.8}",
        blake3::hash(serde_json::json!(content).to_string().as_bytes()).to_hex().as_str()
    )
}
