//! Harbor's rules for running and grading a task.
//!
//! The agent may be root, change the system and leave services running, and its tests run beside
//! those. That isolates less than our own rules do, and the result says so.

use std::time::Duration;

use canarygrid_gateway::{Gateway, Model};
use canarygrid_scenarios::{Entry, HarborTask, Phase};
use canarygrid_store::{CHECK_LOG, Failure, Outcome, Resources};
use serde_json::Value;

use super::agent::proxy_env;
use super::layout::HIDDEN_TESTS;
use super::play::Work;
use super::task::Task;
use super::{Record, misconfigured};
use crate::last_lines;
use crate::sandbox::{Command, Confinement, End, Sandbox, User};

const VERIFIER_LOGS: &str = "/logs/verifier";

pub(super) fn confinement(rules: &HarborTask, resources: Resources) -> Confinement<'static> {
    let (cpus, memory_mb) =
        (rules.cpus.unwrap_or(resources.cpus), rules.memory_mb.unwrap_or(resources.memory_mb));
    Confinement::Rooted { resources: Resources { cpus, memory_mb, ..resources } }
}

pub(super) fn workdir(task: &Task, rules: &HarborTask) -> String {
    rules.workdir.clone().or(task.stage.image.workdir.clone()).unwrap_or_else(|| "/".to_owned())
}

/// Makes the folders that tasks expect, and gives the user that the agent runs as.
pub(super) async fn lay_out(
    task: &Task<'_>,
    rules: &HarborTask,
    sandbox: &mut Sandbox,
    with_solution: bool,
) -> Result<User, Outcome> {
    sandbox.spares_survivors = true;
    ["/logs/agent", "/logs/artifacts", VERIFIER_LOGS]
        .iter()
        .for_each(|folder| sandbox.make_folder(folder, User::ROOT, 0o777));
    if with_solution {
        put_scripts(task, sandbox, "solution", "/solution");
    }
    user(task, &rules.agent, sandbox).await
}

/// Harbor makes a script executable, whatever its mode.
fn put_scripts(task: &Task, sandbox: &Sandbox, from: &str, to: &str) {
    for (path, entry) in task.scenario.files.below(from) {
        let mut entry = entry.clone();
        if let Entry::File { executable, .. } = &mut entry {
            *executable |= path.extension().is_some_and(|ending| ending == "sh");
        }
        sandbox.put(std::path::Path::new(to).join(path), User::ROOT, entry);
    }
}

async fn user(task: &Task<'_>, phase: &Phase, sandbox: &mut Sandbox) -> Result<User, Outcome> {
    let named = phase.user.as_deref().or(task.stage.image.user.as_deref()).unwrap_or("0");
    let name = named.split(':').next().unwrap_or(named);
    if let Ok(number) = name.parse() {
        return Ok(User(number));
    }
    let asking = Command::script(User::ROOT, "/", r#"id -u -- "$1""#, Duration::from_mins(1))
        .with_arguments([name]);
    let answer = String::from_utf8_lossy(&sandbox.run(asking).await?.stdout).trim().parse();
    answer.map(User).map_err(|_| misconfigured(format!("the task's image has no user {name}")))
}

/// `${NAME}` reads only what the operator allowed, and never the worker's environment at large.
pub(super) fn env(task: &Task, phase: &Phase) -> Result<Vec<(String, String)>, Outcome> {
    let resolve = |value: &String| {
        let Some(reference) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'))
        else {
            return Ok(value.clone());
        };
        let (name, default) = reference
            .split_once(":-")
            .map_or((reference, None), |(name, default)| (name, Some(default)));
        let value = task.secret(name).map(String::as_str).or(default).map(String::from);
        value.ok_or_else(|| {
            misconfigured(format!(
                "the task asks for {name}; set it, and list it under `pass_env` in canarygrid.yaml"
            ))
        })
    };
    phase.env.iter().map(|(name, value)| Ok((name.clone(), resolve(value)?))).collect()
}

pub(super) async fn grade(
    task: &Task<'_>,
    rules: &HarborTask,
    sandbox: &mut Sandbox,
    work: Work,
    record: &mut Record,
) -> Result<Outcome, Outcome> {
    record.attempt.shared_sandbox = true;
    // Harbor grades after a timeout too.
    let timeout = match work.settled {
        Some(timeout @ Outcome::Failed { reason: Failure::AgentTimedOut, .. }) => Some(timeout),
        Some(settled) => return Ok(settled),
        None => None,
    };
    [VERIFIER_LOGS, HIDDEN_TESTS].iter().for_each(|folder| sandbox.empty(folder));
    put_scripts(task, sandbox, "tests", HIDDEN_TESTS);

    let definition = &task.scenario.definition;
    let user = user(task, &rules.verifier, sandbox).await?;
    let script = Command::script(
        user,
        &workdir(task, rules),
        r#"exec bash -c "$1""#,
        definition.check_timeout,
    );
    let home = [("HOME", if user == User::ROOT { "/root" } else { "/tmp" })];
    let command = script
        .with_arguments([&definition.success])
        .with_env(home)
        .with_env(proxy_env())
        .with_env(env(task, &rules.verifier)?);
    let proxy = Gateway::new(&task.arm.manifest, "", Model::Absent, rules.verifier.network.clone());
    let check = sandbox.run_connected(command, Some(&proxy)).await?;
    record.files.insert(CHECK_LOG.to_owned(), [&check.stdout[..], &check.stderr].concat());

    let mut reward = None;
    for name in ["reward.json", "reward.txt"] {
        let files = sandbox.collect(format!("{VERIFIER_LOGS}/{name}").into()).await?;
        reward = reward.or_else(|| read_reward(&files.first()?.1));
    }
    record.attempt.reward = reward;
    match reward {
        Some(1.0..) => Ok(Outcome::Passed),
        Some(reward) => Ok(timeout.or(work.excuse).unwrap_or(Outcome::Failed {
            reason: Failure::CheckFailed,
            detail: format!("the reward is {reward}"),
        })),
        None if check.end == End::TimedOut => {
            Err(misconfigured("tests/test.sh ran out of time before it wrote a reward"))
        }
        None => Err(misconfigured(format!(
            "tests/test.sh wrote no reward: {}",
            last_lines(&check.stderr, 1)
        ))),
    }
}

/// A number, or an object of numbers: its `reward`, or else the least of them.
fn read_reward(bytes: &[u8]) -> Option<f64> {
    match serde_json::from_slice(bytes) {
        Ok(Value::Object(rewards)) => rewards
            .get("reward")
            .and_then(Value::as_f64)
            .or_else(|| rewards.values().filter_map(Value::as_f64).reduce(f64::min)),
        _ => str::from_utf8(bytes)
            .ok()?
            .trim()
            .parse()
            .ok()
            .filter(|reward: &f64| reward.is_finite()),
    }
}
