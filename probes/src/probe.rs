//! This module reads one probe from its file, and says what is wrong with one that cannot be used.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use canarygrid_analysis::ProbeFinding;
use canarygrid_scenarios::{Digest, Tree, TreeError, YamlError, parse_yaml};
use serde_json::{Map, Value, json};

use crate::definition::ProbeDefinition;

/// This release reads this version of the probe format.
const FORMAT: u32 = 1;
/// A probe's name is its scenario's, and the name of a route may be added to it.
pub(crate) const MAX_NAME_BYTES: usize = 64;

/// One question about a harness, and the way to answer it.
#[derive(Debug, Clone)]
pub struct Probe {
    /// The user selects the probe by this name, which is that of its file.
    pub name: String,
    /// This is the part of the harness that the probe examines.
    pub area: String,
    /// This is true if the probe is from a team's own folder.
    pub is_own: bool,
    pub(crate) definition: ProbeDefinition,
    /// Messages name this file.
    pub(crate) path: PathBuf,
    /// The probe may refer to these shared files, such as an MCP server.
    pub(crate) support: Arc<Tree>,
    /// A probe of an overlay replaces these files of the overlay with marked copies. The copies are
    /// the user's text, so no placeholder is filled in them.
    pub(crate) marked_files: Map<String, Value>,
    pub(crate) is_declared: bool,
}

/// This says why a probe cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error("{path}: {problem}")]
    Invalid { path: PathBuf, problem: String },
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error(transparent)]
    Tree(#[from] TreeError),
}

impl Probe {
    /// Reads the probe whose file is at `path` and holds `yaml`.
    pub(crate) fn parse(path: &Path, yaml: &[u8], support: Arc<Tree>) -> Result<Self, ProbeError> {
        let definition: ProbeDefinition = parse_yaml(path, yaml)?;
        let folder_name = path.parent().and_then(Path::file_name).unwrap_or_default();
        let probe = Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            area: definition.area.clone().unwrap_or_else(|| folder_name.to_string_lossy().into()),
            is_own: false,
            definition,
            path: path.to_owned(),
            support,
            marked_files: Map::new(),
            is_declared: false,
        };
        probe.validate().map_err(|problem| probe.invalid(problem))?;
        Ok(probe)
    }

    /// Returns the few words that say what the probe tries.
    pub fn question(&self) -> &str {
        &self.definition.question
    }

    /// Returns whether the probe runs on both routes if an arm names none.
    pub fn runs_on_both_routes(&self) -> bool {
        self.definition.both_routes
    }

    /// Returns a finding of this probe that has no readings yet.
    pub fn start_finding(&self) -> ProbeFinding {
        let mut finding = ProbeFinding::default();
        finding.probe.clone_from(&self.name);
        finding.area.clone_from(&self.area);
        finding.question.clone_from(&self.definition.question);
        finding.loss = match &self.definition.loss {
            Some(loss) => loss.clone(),
            None => format!("The probe {} fails ({})", self.name, self.definition.question),
        };
        finding.digest = self.digest().to_string();
        finding.is_declared = self.is_declared;
        finding.is_own = self.is_own;
        finding
    }

    /// Names what the probe does and expects. Its wording is left out, so that a stored baseline
    /// still compares after a sentence has been improved.
    fn digest(&self) -> Digest {
        let mut behaviour = json!(self.definition);
        for wording in ["question", "loss", "area", "description", "does_not_apply", "finding"] {
            behaviour[wording] = Value::Null;
        }
        drop_unset_fields(&mut behaviour);
        Digest::of(behaviour.to_string().as_bytes())
    }

    pub(crate) fn invalid(&self, problem: impl ToString) -> ProbeError {
        ProbeError::Invalid { path: self.path.clone(), problem: problem.to_string() }
    }

    fn validate(&self) -> Result<(), String> {
        let definition = &self.definition;
        if let Some(format) = definition.format.filter(|&format| format != FORMAT) {
            return Err(format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            ));
        }
        if self.name.len() > MAX_NAME_BYTES || !self.name.chars().all(is_name_character) {
            return Err(format!(
                "the file's name is the probe's; use up to {MAX_NAME_BYTES} letters, digits, dashes and underscores"
            ));
        }
        if definition.expect.is_empty() && definition.finding.is_none() {
            return Err("`expect` is empty, so the probe could never fail; add an entry".to_owned());
        }

        for (index, expectation) in definition.expect.iter().enumerate() {
            let problem = match expectation.list_tests()[..] {
                [_] => continue,
                [] => "it has no test; add one, such as `is` or `contains`".to_owned(),
                ref tests => format!("it has {}; write one entry for each", tests.join(" and ")),
            };
            return Err(format!("`expect`, entry {}: {problem}", index + 1));
        }
        Ok(())
    }
}

pub(crate) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

/// Removes the null fields, so that a field which a later release adds changes no digest.
fn drop_unset_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_unset_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset_fields),
        _ => {}
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn parse(yaml: &str) -> Result<Probe, ProbeError> {
        Probe::parse(Path::new("team/ours.yaml"), yaml.as_bytes(), Arc::default())
    }

    #[test]
    fn a_probe_that_could_never_fail_or_is_unclear_is_refused_with_its_place() {
        for (fields, expected) in [
            ("expect: []", "`expect` is empty"),
            ("expect: [{observe: passed}]", "entry 1: it has no test"),
            ("expect: [{observe: stdout, is: a, lacks: b}]", "it has is and lacks"),
            ("expect: [{observe: exitcode, is: 0}]", "exit_code"),
            ("format: 2\nexpect: []", "upgrade canarygrid"),
        ] {
            let message = parse(&format!("question: q\n{fields}")).unwrap_err().to_string();
            assert!(message.starts_with("team/ours.yaml: "), "{message}");
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn the_digest_follows_what_a_probe_does_and_not_its_wording() {
        let digest = |question, code| {
            let yaml =
                format!("question: {question}\nexpect: [{{observe: exit_code, is: {code}}}]");
            parse(&yaml).unwrap().digest()
        };
        assert_eq!(digest("old", 0), digest("new", 0));
        assert_ne!(digest("old", 0), digest("old", 1));
    }
}
