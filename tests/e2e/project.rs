//! A user's folder, and the commands run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// All that a command inherits: how to reach Docker and the package mirrors, and never a model key.
const INHERITED: [&str; 10] = [
    "DOCKER_HOST",
    "SSL_CERT_FILE",
    "PIP_INDEX_URL",
    "CANARYGRID_DEBIAN_MIRROR",
    "http_proxy",
    "https_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
];

pub(crate) struct Project {
    folder: tempfile::TempDir,
    pub(crate) env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Project {
    pub(crate) fn new() -> Self {
        static BASE_IMAGE: Once = Once::new();
        let empty = || Self { folder: tempfile::tempdir().unwrap(), env: Vec::new() };
        BASE_IMAGE.call_once(|| drop(empty().run("harnesses base-image").exits(0)));
        empty()
    }

    /// A project with the scenario `task`, checked by `success`, and the shell script `agent.yaml`.
    pub(crate) fn with_agent(script: &str, success: &str) -> Self {
        let project = Self::new();
        project.write(
            "agent.yaml",
            &json!({"name": "agent", "command": ["bash", "-c", script]}).to_string(),
        );
        project.scenario(&json!({"success": success}));
        project
    }

    pub(crate) fn scenario(&self, fields: &Value) {
        let mut scenario =
            json!({"prompt": "Write ok to answer.txt.", "success": "grep -qx ok answer.txt"});
        scenario.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.write("task/scenario.yaml", &scenario.to_string());
    }

    /// Runs `agent.yaml` on `task` once, and gives the trial's row.
    pub(crate) fn trial(&self) -> Value {
        self.run("run --arm agent.yaml --scenario task --out run").exits(0);
        self.trials("run").remove(0)
    }

    pub(crate) fn trials(&self, source: &str) -> Vec<Value> {
        self.run(&format!("metrics {source} --format json")).exits(0).json()["trials"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub(crate) fn write(&self, relative: &str, text: &str) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), text).unwrap();
    }

    pub(crate) fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// A file of the one attempt that [`Self::trial`] makes.
    pub(crate) fn attempt_file(&self, name: &str) -> String {
        self.read(&format!("run/trials/agent/task/1/attempt-1/{name}"))
    }

    /// Every file below `folder` whose name ends in `suffix`.
    pub(crate) fn files(&self, folder: &str, suffix: &str) -> Vec<PathBuf> {
        let files =
            walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        files
            .map(|entry| entry.into_path())
            .filter(|path| path.is_file() && path.to_str().unwrap().ends_with(suffix))
            .collect()
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_canarygrid"));
        command
            .args(arguments.split_whitespace())
            .current_dir(&self.folder)
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(self.env.clone());
        command
    }

    pub(crate) fn start(&self, arguments: &str) -> Child {
        self.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub(crate) fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.start(arguments))
    }
}

impl Ran {
    pub(crate) fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

pub(crate) fn docker(arguments: &[&str]) -> String {
    let output = Command::new("docker").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The containers that a canarygrid process or worker made and that still exist.
pub(crate) fn containers_of(owner: impl std::fmt::Display) -> Vec<String> {
    let listing =
        docker(&["ps", "--all", "--quiet", "--filter", &format!("label=canarygrid={owner}")]);
    listing.lines().map(String::from).collect()
}

#[track_caller]
pub(crate) fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_mins(3), "it never happened");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Harbor's own validator is the authority on ATIF.
pub(crate) fn assert_valid_atif(transcripts: &[PathBuf]) {
    const VALIDATE: &str = "import sys
from harbor.utils.trajectory_validator import TrajectoryValidator
for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    assert validator.validate(path), (path, validator.errors)";
    let harbor = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools/harbor");
    assert!(harbor.exists(), "Harbor is not installed; run scripts/install-test-tools");
    assert!(!transcripts.is_empty());
    let output = Command::new("python3")
        .args(["-S", "-c", VALIDATE])
        .args(transcripts)
        .env("PYTHONPATH", harbor)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
