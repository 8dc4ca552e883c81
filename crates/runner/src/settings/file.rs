//! This module loads the settings file and checks the values that every command relies on.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use canarygrid_analysis::{AcceptedUpgrade, BlockingRules, Policy, Prices, Thresholds};
use canarygrid_scenarios::read_yaml;
use canarygrid_store::{Graders, Resources};
use canarygrid_wire::{Budget, Mode, Route};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::accepted::{ACCEPTED_FILE, read_accepted};
use super::error::SettingsError;
use super::lookup::{FILE_NAME, FoundSettings, find_settings};
use super::sections::{
    ArmSettings, GateSettings, ProbeSettings, ProviderSettings, ScheduleSettings, WatchSettings,
};

const FORMAT: u32 = 1;

/// The time of the last change to the settings file and to the file of accepted changes, with their sizes.
pub(crate) type FileStamp = [Option<(SystemTime, u64)>; 2];

/// Settings for a project. A flag overrides the setting of the same name.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Config", title = "canarygrid configuration")]
pub struct Settings {
    /// The version of this file's format. There is only 1 so far.
    format: Option<u32>,
    pub(crate) mode: Mode,
    /// The route of each arm that names none, if its harness has that route.
    pub(crate) route: Option<Route>,
    /// How many times each arm attempts each scenario.
    pub(crate) trials: Option<u32>,
    /// Canonical names, or folders relative to this file.
    pub(crate) scenarios: Vec<String>,
    /// Where live calls go. `anthropic` and `openai` need no entry.
    pub(super) providers: IndexMap<String, ProviderSettings>,
    /// The things under test, by the names that `--arm` takes.
    pub(crate) arms: IndexMap<String, ArmSettings>,
    pub(crate) resources: Resources,
    /// Caps on live spending.
    pub(crate) budget: Budget,
    pub(crate) graders: Graders,
    /// Variables that a Harbor task may read as `${NAME}`, and on a worker the plans of the submitters under `--pass-env-to`. Their values are scrubbed from what is stored.
    pub(crate) pass_env: Vec<String>,
    tiers: Thresholds,
    gate: GateSettings,
    pub(crate) probes: ProbeSettings,
    /// US dollars per million tokens, by model. An entry replaces the built-in one.
    pub prices: Prices,
    /// For a coordinator: comparisons to run by the clock.
    pub(crate) schedules: IndexMap<String, ScheduleSettings>,
    /// For a coordinator: how long to keep a run after it ends, such as `90d`. The default is for ever.
    #[serde(with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub(crate) retention: Option<Duration>,
    pub(crate) watch: WatchSettings,
    /// The address at which people reach the dashboard. A message links to its run there.
    pub(crate) dashboard_url: Option<String>,
    #[serde(skip)]
    accepted: Vec<AcceptedUpgrade>,
    #[serde(skip)]
    pub(crate) stamp: FileStamp,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    warnings: Vec<String>,
}

impl Settings {
    /// Reads `path`, or else the settings file in the working directory if there is one.
    pub fn load(path: Option<&Path>) -> Result<Self, SettingsError> {
        let FoundSettings { file, warnings } = match path {
            Some(path) => FoundSettings { file: Some(path.to_owned()), warnings: Vec::new() },
            None => find_settings(Path::new("."))?,
        };
        let path = file.clone().unwrap_or_else(|| FILE_NAME.into());
        // The stamp is taken first, so that an edit during the reading shows as a change later.
        let stamp = stamp_files(&path);
        let mut settings = match &file {
            // A file that holds only comments reads as `None`.
            Some(path) => read_yaml::<Option<Self>>(path)?.unwrap_or_default(),
            None => Self::default(),
        };
        settings.path = path;
        settings.stamp = stamp;
        settings.warnings = warnings;
        settings.accepted = read_accepted(&settings.accepted_path())?;
        settings.validate().map_err(|problem| settings.invalid(problem))?;
        Ok(settings)
    }

    /// Returns a message for each file that looks like settings and was not read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn validate(&self) -> Result<(), String> {
        if let Some(format) = self.format
            && format != FORMAT
        {
            return Err(format!(
                "`format` is {format}, and this canarygrid reads {FORMAT}; upgrade canarygrid"
            ));
        }
        self.check_providers()?;
        self.tiers.validate()?;
        self.blocking().validate().map_err(|problem| format!("under `gate`, {problem}"))?;
        self.gate.margins.validate().map_err(|error| error.to_string())?;
        self.budget.validate()?;
        self.prices.validate()
    }

    /// Returns the rules by which these settings judge a comparison.
    pub fn policy(&self) -> Policy {
        Policy {
            thresholds: self.tiers.clone(),
            blocking: self.blocking(),
            margins: self.gate.margins.clone(),
            ..Policy::default()
        }
        .allow_missing(self.gate.allow_missing.iter().copied())
        .accept(self.accepted.iter().cloned())
    }

    fn blocking(&self) -> BlockingRules {
        BlockingRules { block_on: self.gate.block_on.clone(), accept: self.gate.accept.clone() }
    }

    /// Returns the folder that the file's relative paths start from.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Returns the file's path. There need not be a file there.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the path of the file that `canarygrid accept` writes.
    pub fn accepted_path(&self) -> PathBuf {
        self.folder().join(ACCEPTED_FILE)
    }

    /// Returns the stamp of the files as they are now.
    pub(crate) fn stamp_now(&self) -> FileStamp {
        stamp_files(&self.path)
    }

    /// Returns the file's path, unless a command finds the file without being told.
    pub fn unusual_path(&self) -> Option<&Path> {
        Some(self.path.as_path()).filter(|path| *path != Path::new(FILE_NAME))
    }

    /// Returns an error that names the settings file as the place of `problem`.
    pub(crate) fn invalid(&self, problem: impl Display) -> SettingsError {
        SettingsError::Invalid { path: self.path.clone(), problem: problem.to_string() }
    }
}

fn stamp_files(settings: &Path) -> FileStamp {
    [settings.to_owned(), settings.with_file_name(ACCEPTED_FILE)].map(|path| {
        let metadata = path.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{Project, assert_bad_input};

    #[test]
    fn a_file_of_comments_has_the_default_settings() {
        let project = Project::new();
        let settings = project.settings("# Nothing is set.\n");

        assert_eq!(settings.mode, Mode::Scripted);
        assert_eq!(settings.policy().blocking.block_on, BlockingRules::default().block_on);
        assert_eq!(settings.folder(), project.path());
    }

    #[test]
    fn the_gate_section_reaches_the_policy() {
        let yaml = "gate: {block_on: [tools], accept: [sampling.effort=high]}";
        let blocking = Project::new().settings(yaml).policy().blocking;

        assert_eq!(blocking.block_on, ["tools"]);
        assert_eq!(blocking.accept, ["sampling.effort=high"]);
    }

    #[test]
    fn a_wrong_value_is_refused_with_the_name_of_the_file() {
        for (yaml, expected) in [
            ("format: 2", "canarygrid.yaml: `format` is 2"),
            ("gate: {block_on: [colour]}", "canarygrid.yaml: under `gate`, "),
            ("budget: {usd: -1}", "canarygrid.yaml: `budget`"),
            ("trails: 3", "trails"),
        ] {
            let project = Project::new();
            let path = project.write(FILE_NAME, yaml);
            assert_bad_input(Settings::load(Some(&path)), expected);
        }
    }

    #[test]
    fn a_file_that_was_named_must_exist() {
        let path = Project::new().path().join("missing.yaml");
        assert_bad_input(Settings::load(Some(&path)), "missing.yaml");
    }
}
