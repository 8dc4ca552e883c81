//! A scenario folder: `scenario.yaml`, `workspace/` and `tests/`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use canarygrid_transcript::Family;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Entry, Stagecraft, Step, Tree, TreeError, YamlError, is_plain_relative, parse_yaml};

pub(crate) const DEFINITION: &str = "scenario.yaml";
const FORMAT: u32 = 1;
/// Linux passes at most 128 KiB in one argument, and a prompt is one.
const MAX_PROMPT_BYTES: usize = 100_000;
const MAX_TIMEOUT: Duration = Duration::from_hours(7 * 24);

/// The contents of `scenario.yaml`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "canarygrid scenario")]
#[non_exhaustive]
pub struct Definition {
    /// The version of this file's format. There is only 1 so far.
    pub format: Option<u32>,
    /// One line for listings.
    #[serde(default)]
    pub description: String,
    /// The task, as a user would put it.
    pub prompt: String,
    /// The hidden check: a shell command, run in the workspace, that exits 0 on success.
    pub success: String,
    /// How long the agent may take, such as `90s` or `10m`.
    #[serde(default = "ten_minutes", with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Duration,
    /// How long the hidden check may take.
    #[serde(default = "ten_minutes", with = "humantime_serde")]
    #[schemars(with = "String")]
    pub check_timeout: Duration,
    /// The visible check, for harnesses that run one after each edit.
    pub test_command: Option<String>,
    /// A hint for readers. It never fails a trial.
    #[serde(default)]
    pub expected_tools: Vec<Family>,
    /// The reference solution, which the scripted model and the oracle play.
    pub solution: Option<Vec<Step>>,
    /// Plausible wrong answers, each played after the solution. `success` must reject them all.
    #[serde(default)]
    pub mistakes: IndexMap<String, Vec<Step>>,
    /// Faults for the scripted model to stage.
    #[serde(default)]
    pub stage: Stagecraft,
}

fn ten_minutes() -> Duration {
    Duration::from_mins(10)
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub name: String,
    pub definition: Definition,
    pub files: Tree,
}

#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {
    #[error("{0} has no {DEFINITION}; `canarygrid scenarios new` writes one to start from")]
    Missing(PathBuf),
    #[error("{path}: {problem}")]
    Invalid { path: PathBuf, problem: String },
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error(transparent)]
    Tree(#[from] TreeError),
}

impl Scenario {
    /// Loads a folder, whose name becomes the scenario's.
    pub fn load(folder: &Path) -> Result<Self, ScenarioError> {
        let definition = folder.join(DEFINITION);
        if !definition.is_file() {
            return Err(ScenarioError::Missing(folder.to_owned()));
        }
        let unreadable = |source| TreeError::Unreadable { path: definition.clone(), source };
        // Only these count, so a note or a run folder beside them changes no digest.
        let mut files = Tree::default();
        files.insert(DEFINITION, Entry::text(std::fs::read(&definition).map_err(unreadable)?));
        for part in ["workspace", "tests"].into_iter().filter(|part| folder.join(part).exists()) {
            for (path, entry) in Tree::read(&folder.join(part))?.below("") {
                files.insert(Path::new(part).join(path), entry.clone());
            }
        }
        let absolute = folder.canonicalize().map_err(unreadable)?;
        Self::parse(&absolute.file_name().unwrap_or_default().to_string_lossy(), folder, files)
    }

    pub fn from_files(name: &str, files: Tree) -> Result<Self, ScenarioError> {
        Self::parse(name, Path::new(name), files)
    }

    /// A scenario that is made in code: its definition, and the workspace's files by path.
    pub fn of(
        name: &str,
        definition: &str,
        workspace: &[(&str, &str)],
    ) -> Result<Self, ScenarioError> {
        let mut files = Tree::default();
        files.insert(DEFINITION, Entry::text(definition));
        workspace.iter().for_each(|(path, text)| {
            files.insert(Path::new("workspace").join(path), Entry::text(*text))
        });
        Self::from_files(name, files)
    }

    fn parse(name: &str, folder: &Path, files: Tree) -> Result<Self, ScenarioError> {
        let path = folder.join(DEFINITION);
        let text =
            files.file(DEFINITION).ok_or_else(|| ScenarioError::Missing(folder.to_owned()))?;
        let definition: Definition = parse_yaml(&path, text)?;
        definition.validate().map_err(|problem| ScenarioError::Invalid { path, problem })?;
        Ok(Self { name: name.to_owned(), definition, files })
    }

    pub fn workspace(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.files.below("workspace")
    }

    pub fn hidden_tests(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.files.below("tests")
    }
}

impl Definition {
    /// The solution, followed by the steps of `mistake` if one is named.
    pub fn steps(&self, mistake: Option<&str>) -> Option<Vec<Step>> {
        let extra = mistake.and_then(|name| self.mistakes.get(name)).into_iter().flatten();
        Some(self.solution.as_ref()?.iter().chain(extra).cloned().collect())
    }

    fn validate(&self) -> Result<(), String> {
        if let Some(format) = self.format.filter(|format| *format != FORMAT) {
            return Err(format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            ));
        }
        for (field, text) in [("prompt", &self.prompt), ("success", &self.success)] {
            if text.trim().is_empty() {
                return Err(format!("`{field}` is empty; give it some text"));
            }
            if text.len() > MAX_PROMPT_BYTES || text.contains('\0') {
                return Err(format!(
                    "`{field}` is over {MAX_PROMPT_BYTES} bytes or holds a NUL; move it into a file"
                ));
            }
        }
        for (field, limit) in [("timeout", self.timeout), ("check_timeout", self.check_timeout)] {
            if limit.is_zero() || limit > MAX_TIMEOUT {
                return Err(format!("`{field}` must be over zero and at most 7 days, such as 10m"));
            }
        }
        if self.solution.is_none() && !self.mistakes.is_empty() {
            return Err("`mistakes` are played after the solution; add a `solution`".to_owned());
        }
        let solution = self.solution.iter().map(|steps| ("solution".to_owned(), steps));
        let mistakes =
            self.mistakes.iter().map(|(name, steps)| (format!("mistakes.{name}"), steps));
        for (field, steps) in solution.chain(mistakes) {
            for (number, step) in (1..).zip(steps) {
                validate_step(step)
                    .map_err(|problem| format!("`{field}`, step {number}: {problem}"))?;
            }
        }
        Ok(())
    }
}

fn validate_step(step: &Step) -> Result<(), String> {
    if let Some(path) = step.path().filter(|path| !is_plain_relative(Path::new(path))) {
        return Err(format!(
            "{path:?} is not inside the workspace; give a relative path without `..`"
        ));
    }
    match step {
        Step::Edit { old, .. } if old.is_empty() => {
            Err("`old` is empty; use `write` for a new file".to_owned())
        }
        _ => Ok(()),
    }
}
