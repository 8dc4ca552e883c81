//! This module reads what a Harbor job's folder says about one trial, apart from the agent's logs.
//!
//! ```text
//! <job>/<task>__<random letters>/
//!     agent/           trajectory.json, its side files, and the harness's own logs
//!     verifier/        reward.json or reward.txt
//!     steps/<name>/    both of the above for each step, in a task that has steps
//!     result.json
//! ```

use std::fs;
use std::path::{Path, PathBuf};

use canarygrid_analysis::Status;
use canarygrid_transcript::Agent;
use serde_json::Value;

const AGENT_FOLDER: &str = "agent";
const STEPS_FOLDER: &str = "steps";
const REWARD_FILES: [&str; 2] = ["verifier/reward.json", "verifier/reward.txt"];
const PASSING_REWARD: f64 = 1.0;

/// This is one trial of a Harbor job.
#[derive(Clone)]
pub(super) struct HarborTrial {
    pub(super) folder: PathBuf,
    /// No other trial has this name, unless it is a copy.
    pub(super) name: String,
    pub(super) task: String,
    pub(super) status: Status,
    /// This says why the trial did not pass.
    pub(super) detail: Option<String>,
    pub(super) agent: Option<Agent>,
}

impl HarborTrial {
    /// Reads the trial in `folder`, or returns `None` if the folder is not a trial's.
    pub(super) fn open(folder: &Path) -> Option<Self> {
        if !folder.join(AGENT_FOLDER).is_dir() && !folder.join(STEPS_FOLDER).is_dir() {
            return None;
        }
        let name = folder.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned();
        let result = read_json(&folder.join("result.json")).unwrap_or_default();
        let has_transcript = name.contains("__") && folder.join("agent/trajectory.json").is_file();
        let has_grading = folder.join("verifier").is_dir() && name.contains("__")
            || REWARD_FILES.iter().any(|file| folder.join(file).is_file());
        if !has_transcript && !has_grading && !result["trial_name"].is_string() {
            return None;
        }

        let (status, detail) = read_status(folder, &result);
        let agent = &result["agent_info"];
        let agent = agent["name"].as_str().map(|harness| {
            Agent::new(harness, agent["version"].as_str(), agent["model_info"]["name"].as_str())
        });
        let task = find_task_name(&name, &result).to_owned();
        Some(Self { folder: folder.to_owned(), name, task, status, detail, agent })
    }

    /// Returns the trial whose main transcript is `file`, if it is one.
    pub(super) fn of_transcript(file: &Path) -> Option<Self> {
        let folder = file.canonicalize().ok()?.parent()?.to_owned();
        if folder.file_name()? == AGENT_FOLDER { Self::open(folder.parent()?) } else { None }
    }

    /// Returns the folder of the agent's logs that `file` is in, if it is in one of this trial's.
    pub(super) fn find_agent_folder(&self, file: &Path) -> Option<PathBuf> {
        let relative = file.strip_prefix(&self.folder).ok()?;
        let depth = if relative.starts_with(STEPS_FOLDER) { 3 } else { 1 };
        let folder: PathBuf = relative.iter().take(depth).collect();
        if folder.ends_with(AGENT_FOLDER) { Some(folder) } else { None }
    }
}

/// Harbor shortens a long task name in the name of a trial, so the result's is preferred.
fn find_task_name<'a>(trial_name: &'a str, result: &'a Value) -> &'a str {
    let shortened = trial_name.rsplit_once("__").map_or(trial_name, |(task, _)| task);
    let full_name = result["task_name"].as_str().and_then(|name| name.rsplit('/').next());
    full_name.unwrap_or(shortened)
}

fn read_status(folder: &Path, result: &Value) -> (Status, Option<String>) {
    let mut reward_files = REWARD_FILES.iter().filter_map(|file| read_json(&folder.join(file)));
    let reward = read_reward(&result["verifier_result"]["rewards"])
        .or_else(|| reward_files.find_map(|rewards| read_reward(&rewards)));
    let exception = result["exception_info"]["exception_type"].as_str();

    match (reward, exception) {
        (Some(reward), _) if reward >= PASSING_REWARD => (Status::Passed, None),
        (Some(reward), _) => (Status::Failed, Some(format!("the reward is {reward}"))),
        (None, Some(exception)) => {
            (Status::InfrastructureError, Some(format!("Harbor gave no reward: {exception:.100}")))
        }
        (None, None) => (Status::Ungraded, Some("Harbor gave no reward".to_owned())),
    }
}

/// Reads a number, or an object of numbers. An object's reward is its `reward` field if it has one,
/// and otherwise its smallest number.
fn read_reward(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(is_passed) => Some(f64::from(*is_passed)),
        Value::Object(fields) => match fields.get("reward") {
            Some(reward) => read_reward(reward),
            None => fields.values().filter_map(read_reward).reduce(f64::min),
        },
        number => number.as_f64(),
    }
}

/// Reads a JSON file, or one with a number in a form that JSON lacks, such as `.5`.
fn read_json(file: &Path) -> Option<Value> {
    let text = fs::read_to_string(file).ok()?;
    serde_json::from_str(&text).ok().or_else(|| Some(text.trim().parse::<f64>().ok()?.into()))
}
