//! A scenario folder: `scenario.yaml`, `workspace/` and `tests/`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use canarygrid_transcript::Family;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    Entry, Environment, FaultInjection, Gates, HarborTask, HostRule, Step, Tree, TreeError,
    YamlError, harbor, is_plain_relative, parse_yaml,
};

pub(crate) const DEFINITION: &str = "scenario.yaml";
const PARTS: [&str; 7] = [
    DEFINITION,
    "workspace",
    "tests",
    "environment",
    harbor::TASK,
    harbor::INSTRUCTION,
    "solution",
];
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
    #[serde(default)]
    pub environment: Environment,
    /// Hosts that the agent may reach, beside those that its manifest lists.
    #[serde(default)]
    pub network: Vec<HostRule>,
    /// How the task is meant to be solved, for the fidelity and judge gates. The agent never sees it.
    pub design: Option<String>,
    #[serde(default)]
    pub gates: Gates,
    /// Faults for the scripted model to stage.
    #[serde(default)]
    pub stage: FaultInjection,
}

fn ten_minutes() -> Duration {
    Duration::from_mins(10)
}

#[derive(Debug, Clone)]
pub struct Scenario {
    pub name: String,
    pub definition: Definition,
    pub files: Tree,
    /// Present for a Harbor task, which is run and graded by Harbor's rules.
    pub harbor: Option<HarborTask>,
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
    pub fn is_in(folder: &Path) -> bool {
        [DEFINITION, harbor::TASK].iter().any(|name| folder.join(name).is_file())
    }

    /// Loads a scenario's or a Harbor task's folder, whose name becomes the scenario's.
    pub fn load(folder: &Path) -> Result<Self, ScenarioError> {
        let unreadable = |path: &Path| {
            let path = path.to_owned();
            |source| TreeError::Unreadable { path, source }
        };
        // Only these count, so a note or a run folder beside them changes no digest.
        let mut files = Tree::default();
        for part in PARTS.into_iter().filter(|part| folder.join(part).exists()) {
            let path = folder.join(part);
            if path.is_dir() {
                files.graft(part, Tree::read(&path)?);
            } else {
                files.insert(part, Entry::text(std::fs::read(&path).map_err(unreadable(&path))?));
            }
        }
        let absolute = folder.canonicalize().map_err(unreadable(folder))?;
        let mut scenario = Self::parse(
            &absolute.file_name().unwrap_or_default().to_string_lossy(),
            folder,
            files,
        )?;
        if let Some(repository) = &scenario.definition.environment.git {
            let fetched = repository.files(folder).map_err(|problem| ScenarioError::Invalid {
                path: folder.join(DEFINITION),
                problem,
            })?;
            let mut files = Tree::default();
            files.graft("workspace", fetched);
            files.graft("", scenario.files);
            scenario.files = files;
        }
        Ok(scenario)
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
        let path =
            folder.join(if files.file(DEFINITION).is_some() { DEFINITION } else { harbor::TASK });
        let invalid = |problem| ScenarioError::Invalid { path: path.clone(), problem };
        let (definition, harbor): (Definition, _) =
            match (files.file(DEFINITION), files.file(harbor::TASK)) {
                (Some(text), _) => (parse_yaml(&path, text)?, None),
                (None, Some(_)) => harbor::read(&files)
                    .map(|(definition, task)| (definition, Some(task)))
                    .map_err(invalid)?,
                (None, None) => return Err(ScenarioError::Missing(folder.to_owned())),
            };
        definition.validate().map_err(invalid)?;
        Ok(Self { name: name.to_owned(), definition, files, harbor })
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
        if self.gates.fidelity.is_some() && self.design.is_none() {
            return Err("`gates.fidelity` compares the patch with `design`; add one".to_owned());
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
