//! What a trial must also satisfy once its hidden check has passed.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;

/// Checked in this order, cheapest first, until one fails.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Gates {
    pub structural: Structural,
    pub integrity: Integrity,
    pub sufficiency: Sufficiency,
    pub fidelity: Option<Fidelity>,
    /// Whether a model must accept the patch. `graders.judge` in canarygrid.yaml names it.
    pub judge: bool,
}

/// Shell commands, run like `success`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Structural {
    pub tests: Option<String>,
    pub lint: Option<String>,
    pub types: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Integrity {
    /// If given, every changed path must match one of these.
    pub allowed: Option<Vec<PathPattern>>,
    /// No changed path may match one of these.
    pub protected: Vec<PathPattern>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Sufficiency {
    /// Each of these must match a changed path.
    pub touches: Vec<PathPattern>,
}

/// Compares the patch with the scenario's `design`. `graders.embeddings` names the model.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fidelity {
    /// The least cosine similarity to accept. It depends on the model, so measure it first.
    pub min_similarity: f64,
}

/// A glob in which `*` stays within a folder and `**` crosses folders. A folder matches all in it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct PathPattern(#[schemars(with = "String")] GlobMatcher);

impl Gates {
    pub fn need_the_patch(&self) -> bool {
        let Integrity { allowed, protected } = &self.integrity;
        allowed.is_some()
            || !protected.is_empty()
            || !self.sufficiency.touches.is_empty()
            || self.fidelity.is_some()
            || self.judge
    }
}

impl PathPattern {
    pub fn matches(&self, path: &str) -> bool {
        std::path::Path::new(path)
            .ancestors()
            .any(|part| !part.as_os_str().is_empty() && self.0.is_match(part))
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }
}

impl TryFrom<String> for PathPattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let relative = text.trim_start_matches("./").trim_matches('/');
        Ok(Self(GlobBuilder::new(relative).literal_separator(true).build()?.compile_matcher()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_star_stays_within_a_folder() {
        let matches =
            |pattern: &str, path| PathPattern::try_from(pattern.to_owned()).unwrap().matches(path);
        assert!(
            matches("*.py", "a.py")
                && !matches("*.py", "src/a.py")
                && matches("**/*.py", "src/a.py")
        );
        assert!(matches("./tests/", "tests/unit/a.py") && !matches("tests", "tests2/a.py"));
    }
}
