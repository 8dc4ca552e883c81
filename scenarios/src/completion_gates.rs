//! This module defines completion gates, which a trial must pass after its success check.
//!
//! The worker checks them. The doc comments on these types are the help that users see in their
//! editor.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

/// Completion gates are further conditions that a trial must meet after `success` has passed. They
/// are checked cheapest first, until one fails: `structural`, `integrity`, `sufficiency`,
/// `fidelity` and `judge`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Gates")]
#[non_exhaustive]
pub struct CompletionGates {
    /// These commands must succeed.
    pub structural: StructuralCommands,
    /// This limits which files the agent may change.
    pub integrity: IntegrityRules,
    /// This lists the files that the agent must change.
    pub sufficiency: SufficiencyRules,
    /// This requires the patch to resemble the scenario's `design`.
    pub fidelity: Option<FidelityRule>,
    /// Set this to require that a model accepts the patch. `graders.judge` in canarygrid.yaml names
    /// the model.
    pub judge: bool,
}

impl CompletionGates {
    /// Returns whether any completion gate looks at the agent's patch.
    pub fn need_the_patch(&self) -> bool {
        self.integrity.allowed.is_some()
            || !self.integrity.protected.is_empty()
            || !self.sufficiency.touches.is_empty()
            || self.fidelity.is_some()
            || self.judge
    }
}

/// These shell commands run in the workspace, as `success` does. Each must exit with 0.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Structural")]
#[non_exhaustive]
pub struct StructuralCommands {
    /// This command runs the project's tests, such as `make test`.
    pub tests: Option<String>,
    /// This command runs the project's linter, such as `make lint`.
    pub lint: Option<String>,
    /// This command runs the project's type checker, such as `mypy .`.
    pub types: Option<String>,
}

/// These rules limit which files the agent may change.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Integrity")]
#[non_exhaustive]
pub struct IntegrityRules {
    /// If this list is given, every changed path must match one of its patterns.
    pub allowed: Option<Vec<PathPattern>>,
    /// No changed path may match any of these patterns.
    pub protected: Vec<PathPattern>,
}

/// These rules say which files the agent must change.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Sufficiency")]
#[non_exhaustive]
pub struct SufficiencyRules {
    /// Each of these patterns must match at least one changed path.
    pub touches: Vec<PathPattern>,
}

/// This rule compares the lines that the patch adds with the scenario's `design`, by their
/// embeddings. `graders.embeddings` in canarygrid.yaml names the model.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Fidelity")]
#[non_exhaustive]
pub struct FidelityRule {
    /// The cosine similarity must be at least this. A good value depends on the model, so measure
    /// it first: a trial's `result.json` holds its `similarity`.
    pub min_similarity: f64,
}

/// A path pattern is a glob, relative to the workspace. `*` matches within one folder, and `**`
/// matches across folders. A pattern that matches a folder also matches everything inside it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct PathPattern(#[schemars(with = "String")] GlobMatcher);

impl PathPattern {
    /// Returns whether the pattern matches `path`, or any folder that contains it.
    pub fn matches(&self, path: &str) -> bool {
        Path::new(path)
            .ancestors()
            .filter(|ancestor| !ancestor.as_os_str().is_empty())
            .any(|ancestor| self.0.is_match(ancestor))
    }

    /// Returns the pattern's text, without a leading `./` or a slash at either end.
    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }
}

impl TryFrom<String> for PathPattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let relative = text.trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(relative).literal_separator(true).build()?;
        Ok(Self(glob.compile_matcher()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(text: &str) -> PathPattern {
        PathPattern::try_from(text.to_owned()).unwrap()
    }

    #[test]
    fn only_a_double_star_crosses_folders() {
        assert!(pattern("*.py").matches("a.py"));
        assert!(!pattern("*.py").matches("src/a.py"));
        assert!(pattern("**/*.py").matches("src/a.py"));
    }

    #[test]
    fn a_folder_matches_everything_inside_it() {
        assert!(pattern("./tests/").matches("tests/unit/a.py"));
        assert!(!pattern("tests").matches("tests2/a.py"));
    }
}
