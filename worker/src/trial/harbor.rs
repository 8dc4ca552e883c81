//! Harbor's rules for running and grading a task.
//!
//! The agent may be root, change the system and leave services running, and its tests run beside
//! those. That isolates less than our own rules do, and the result says so.

use std::collections::BTreeMap;
use std::time::Duration;

use canarygrid_gateway::{Gateway, Model};
use canarygrid_scenarios::{Entry, HarborTask, Phase};
use canarygrid_store::{CHECK_LOG, Failure, Outcome, Resources};
use serde_json::Value;

use super::account::Account;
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

/// Does what starting the image would, makes the folders that tasks expect, and gives who the agent runs as.
pub(super) async fn lay_out(
    task: &Task<'_>,
    rules: &HarborTask,
    sandbox: &mut Sandbox,
    with_solution: bool,
) -> Result<Account, Outcome> {
    sandbox.spares_survivors = true;
    ["/logs/agent", "/logs/artifacts", VERIFIER_LOGS]
        .iter()
        .for_each(|folder| sandbox.make_folder(folder, User::ROOT, 0o777));
    if with_solution {
        put_scripts(task, sandbox, "solution", "/solution");
    }
    run_entrypoint(task, rules, sandbox).await?;
    account(task, Some(&rules.agent), sandbox).await
}

/// Harbor hands it a command that sleeps. Ours ends at once, and leaves what was started running.
async fn run_entrypoint(
    task: &Task<'_>,
    rules: &HarborTask,
    sandbox: &mut Sandbox,
) -> Result<(), Outcome> {
    let entrypoint = task.stage.image.entrypoint.clone();
    if entrypoint.is_empty() {
        return Ok(());
    }
    let account = account(task, None, sandbox).await?;
    let command =
        Command::new(account.user, &workdir(task, rules), entrypoint, Duration::from_mins(2));
    let command = account.signs(command.with_arguments(["sh", "-c", "true"]));
    let ran = sandbox.run(command.with_env(env(task, &rules.agent.env)?)).await?;
    (ran.end == End::Exited(0)).then_some(()).ok_or_else(|| {
        misconfigured(
            r#"the image's ENTRYPOINT failed, or never ran its arguments; end it with exec "$@""#,
        )
    })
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

async fn account(
    task: &Task<'_>,
    phase: Option<&Phase>,
    sandbox: &mut Sandbox,
) -> Result<Account, Outcome> {
    let image = &task.stage.image;
    let named = phase.and_then(|phase| phase.user.as_deref()).filter(|user| !user.is_empty());
    let mut account =
        Account::in_image(sandbox, named.or(image.user.as_deref()).unwrap_or("0")).await?;
    if let Some((_, home)) = image.env.iter().find(|(name, _)| name == "HOME") {
        account.home.clone_from(home);
    }
    Ok(account)
}

/// `${NAME}` reads only what the operator allowed, and never the worker's environment at large.
pub(super) fn env(
    task: &Task,
    asked: &BTreeMap<String, String>,
) -> Result<Vec<(String, String)>, Outcome> {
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
    asked.iter().map(|(name, value)| Ok((name.clone(), resolve(value)?))).collect()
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
    let account = account(task, Some(&rules.verifier), sandbox).await?;
    let script = Command::script(
        account.user,
        &workdir(task, rules),
        r#"exec bash -c "$1""#,
        definition.check_timeout,
    );
    let command = account
        .signs(script)
        .with_arguments([&definition.success])
        .with_env(proxy_env())
        .with_env(env(task, &rules.verifier.env)?);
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
        None => Err(misconfigured(
            format!(
                "tests/test.sh wrote no reward; its output is in {CHECK_LOG}. {}",
                last_lines(&check.stderr, 1)
            )
            .trim_end(),
        )),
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
