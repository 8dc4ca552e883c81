//! This module gives each test a temporary folder, and runs canarygrid in it as a user would.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::support::process::{CommandOutput, Process};

const SETTINGS_FILE: &str = "canarygrid.yaml";

/// A command inherits only these variables. They say how to reach Docker and the package mirrors,
/// and none of them holds a model key.
const INHERITED_VARIABLES: [&str; 11] = [
    "DOCKER_HOST",
    "SSL_CERT_FILE",
    "PIP_INDEX_URL",
    "CONDA_CHANNEL_ALIAS",
    "CANARYGRID_DEBIAN_MIRROR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// A user's folder, with the environment of the commands that run in it.
pub(crate) struct Project {
    folder: TempDir,
    variables: BTreeMap<String, String>,
    /// Commands run this program. A test may replace it with another release of canarygrid.
    pub(crate) binary: PathBuf,
}

impl Project {
    /// Creates an empty project whose commands cannot reach Docker.
    pub(crate) fn without_docker() -> Self {
        let mut project = Self::create_empty();
        project.disconnect_docker();
        project
    }

    /// Creates an empty project that can run trials.
    pub(crate) fn with_docker() -> Self {
        // Tests run in parallel, and each would otherwise build the image for itself.
        static BUILD_BASE_IMAGE: Once = Once::new();

        let project = Self::create_empty();
        BUILD_BASE_IMAGE.call_once(|| {
            project.run("harnesses base-image").expect_code(0);
        });
        project
    }

    /// Creates a project with the harness `agent.yaml`, which runs `script`, and the scenario
    /// `task`, whose success check is `success_check`.
    pub(crate) fn with_agent(script: &str, success_check: &str) -> Self {
        let project = Self::with_docker();
        project.write_agent("agent.yaml", script);
        project.write_scenario(json!({"success": success_check}));
        project
    }

    fn create_empty() -> Self {
        let mut variables = BTreeMap::new();
        for name in INHERITED_VARIABLES {
            if let Ok(value) = std::env::var(name) {
                variables.insert(name.to_owned(), value);
            }
        }
        let binary = env!("CARGO_BIN_EXE_canarygrid").into();
        Self { folder: tempfile::tempdir().unwrap(), variables, binary }
    }

    /// Sets an environment variable for the commands that start from here on.
    pub(crate) fn set_env(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.to_owned(), value.into());
    }

    /// Removes an environment variable for the commands that start from here on.
    pub(crate) fn remove_env(&mut self, name: &str) {
        self.variables.remove(name);
    }

    /// Points the commands that start from here on at a Docker socket that does not exist.
    pub(crate) fn disconnect_docker(&mut self) {
        let socket = self.path("no-docker.sock");
        self.set_env("DOCKER_HOST", format!("unix://{}", socket.display()));
    }

    /// Returns the project's folder.
    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Returns the full path of a file or folder in the project.
    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder().join(relative)
    }

    /// Writes a file, and creates the folders that lead to it.
    pub(crate) fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes a JSON file. JSON is also valid YAML, so this serves for manifests and scenarios.
    pub(crate) fn write_json(&self, relative: &str, value: &Value) {
        self.write(relative, value.to_string());
    }

    /// Writes the manifest of a harness named `agent`, which runs `script` in Bash.
    /// The script finds the prompt in `$1`.
    pub(crate) fn write_agent(&self, relative: &str, script: &str) {
        let command = ["bash", "-c", script, "agent", "{prompt}"];
        self.write_json(relative, &json!({"name": "agent", "command": command}));
    }

    /// Writes the scenario `task`, which asks for `ok` in `answer.txt` unless `fields` say otherwise.
    pub(crate) fn write_scenario(&self, fields: Value) {
        let defaults =
            json!({"prompt": "Write ok to answer.txt.", "success": "grep -qx ok answer.txt"});
        self.write_json("task/scenario.yaml", &replace_fields(defaults, fields));
    }

    /// Replaces the top-level settings that `fields` names, and leaves the others as they are.
    pub(crate) fn update_settings(&self, fields: Value) {
        let settings = match fs::read_to_string(self.path(SETTINGS_FILE)) {
            Ok(text) => serde_saphyr::from_str(&text).unwrap(),
            Err(_) => json!({}),
        };
        self.write_json(SETTINGS_FILE, &replace_fields(settings, fields));
    }

    /// Reads a text file.
    #[track_caller]
    pub(crate) fn read(&self, relative: &str) -> String {
        match fs::read_to_string(self.path(relative)) {
            Ok(text) => text,
            Err(error) => panic!("cannot read {relative}: {error}"),
        }
    }

    /// Reads a JSON file.
    #[track_caller]
    pub(crate) fn read_json(&self, relative: &str) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// Returns every file below `folder` whose name ends in `suffix`, sorted by path.
    pub(crate) fn find_files(&self, folder: &str, suffix: &str) -> Vec<PathBuf> {
        let entries = WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        entries
            .map(|entry| entry.into_path())
            .filter(|path| path.is_file() && path.to_string_lossy().ends_with(suffix))
            .collect()
    }

    /// Returns every file below `folder` that contains `text`. The folder must not be empty.
    #[track_caller]
    pub(crate) fn find_files_containing(&self, folder: &str, text: &str) -> Vec<PathBuf> {
        let mut files = self.find_files(folder, "");
        assert!(!files.is_empty(), "there is no file to search in {folder}");
        files.retain(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).contains(text));
        files
    }

    /// Prepares any program to run in the project's folder, with the project's environment.
    pub(crate) fn build_command_for(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder()).env_clear().envs(&self.variables);
        command
    }

    /// Prepares a canarygrid command. `arguments` are split at white space.
    pub(crate) fn build_command(&self, arguments: &str) -> Command {
        let mut command = self.build_command_for(&self.binary);
        command.args(arguments.split_whitespace());
        command
    }

    /// Starts a canarygrid command, and does not wait for it.
    pub(crate) fn start(&self, arguments: &str) -> Process {
        Process::start(&mut self.build_command(arguments))
    }

    /// Runs a canarygrid command to its end.
    #[track_caller]
    pub(crate) fn run(&self, arguments: &str) -> CommandOutput {
        self.start(arguments).wait()
    }

    /// Runs `agent.yaml` once on `task`, in the folder `run`, and returns the trial's metrics.
    #[track_caller]
    pub(crate) fn run_one_trial(&self) -> Value {
        self.run("run --arm agent.yaml --scenario task --out run").expect_code(0);
        self.read_trials("run").remove(0)
    }

    /// Reads a file of the attempt that [`Self::run_one_trial`] made.
    #[track_caller]
    pub(crate) fn read_attempt_file(&self, name: &str) -> String {
        self.read(&format!("run/trials/agent/task/1/attempt-1/{name}"))
    }

    /// Returns the metrics of each trial in `source`, which must hold at least one.
    #[track_caller]
    pub(crate) fn read_trials(&self, source: &str) -> Vec<Value> {
        let report = self.run(&format!("metrics {source} --format json")).expect_code(0).json();
        let trials = report["trials"].as_array().unwrap();
        assert!(!trials.is_empty(), "{source} holds no trials");
        trials.clone()
    }

    /// Returns an array with one row for each trial in `source`, which holds the named metrics.
    #[track_caller]
    pub(crate) fn read_columns(&self, source: &str, names: &[&str]) -> Value {
        let mut rows = Vec::new();
        for trial in self.read_trials(source) {
            rows.push(names.iter().map(|name| trial[name].clone()).collect());
        }
        Value::Array(rows)
    }

    /// Returns what the project's coordinator says about its newest run, or null if it has none.
    #[track_caller]
    pub(crate) fn find_newest_run(&self) -> Value {
        self.run("runs list --format json").expect_code(0).json()["runs"][0].clone()
    }
}

fn replace_fields(mut object: Value, replacements: Value) -> Value {
    for (name, value) in replacements.as_object().unwrap() {
        object[name] = value.clone();
    }
    object
}
