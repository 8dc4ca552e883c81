//! This module sets up a sandbox by Harbor's rules, for scenarios that are Harbor tasks.
//! `grading/harbor.rs` grades them.
//!
//! The agent may be root, may change the system, and may leave services running, and the task's
//! tests run beside those. That isolates less than canarygrid's own rules do, and the result says
//! so.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::time::Duration;

use canarygrid_scenarios::{HarborTask, TreeEntry};
use canarygrid_store::Resources;

use super::account::UserAccount;
use super::paths::VERIFIER_LOGS;
use super::prepare::PreparedTrial;
use crate::attempt_error::AttemptError;
use crate::sandbox::{Confinement, EnvVars, Sandbox, SandboxCommand, UserId};

/// Harbor tasks expect these folders to exist, and every user to be able to write to them.
const LOG_FOLDERS: [&str; 3] = ["/logs/agent", "/logs/artifacts", VERIFIER_LOGS];
const ENTRYPOINT_TIMEOUT: Duration = Duration::from_mins(2);
/// Docker cannot set a smaller limit than this.
const MIN_CPUS: f64 = 0.01;

/// Returns what a task's sandbox may do. The task's own limits replace those of the plan.
pub(super) fn choose_confinement(task: &HarborTask, planned: Resources) -> Confinement<'static> {
    // Docker takes a limit of zero to mean no limit, which would get around the worker's own.
    let cpus = task.cpus.filter(|cpus| cpus.is_finite() && *cpus >= MIN_CPUS);
    let memory_mb = task.memory_mb.filter(|memory_mb| *memory_mb > 0);
    let resources = Resources {
        cpus: cpus.unwrap_or(planned.cpus),
        memory_mb: memory_mb.unwrap_or(planned.memory_mb),
        ..planned
    };
    Confinement::Writable { resources }
}

/// Returns the folder in which a task's commands run.
pub(super) fn working_folder<'a>(trial: &'a PreparedTrial<'_>, task: &'a HarborTask) -> &'a str {
    task.workdir.as_deref().or(trial.image.info.workdir.as_deref()).unwrap_or("/")
}

/// Makes the folders that tasks expect, and runs the image's entry point as starting the image
/// would. If `with_solution` is set, it also writes the task's reference solution.
pub(super) async fn start_task(
    trial: &PreparedTrial<'_>,
    task: &HarborTask,
    sandbox: &mut Sandbox,
    with_solution: bool,
) -> Result<(), AttemptError> {
    // A variable that only the tests need must be found missing before the agent is paid for.
    resolve_env(&task.verifier.env, &trial.context.capabilities.secrets)?;

    sandbox.keep_background_processes();
    let has_dockerfile = trial.scenario.files.file("environment/Dockerfile").is_some();
    if !has_dockerfile {
        // With nothing to build, Harbor takes the folder for the task's starting files.
        copy_task_folder(trial, sandbox, "environment", working_folder(trial, task));
    }
    for folder in LOG_FOLDERS {
        sandbox.make_folder(folder, UserId::ROOT, 0o777);
    }
    if with_solution {
        copy_task_folder(trial, sandbox, "solution", "/solution");
    }
    run_entrypoint(trial, task, sandbox).await
}

/// Copies one of the task's folders into the sandbox. As in Harbor, every `.sh` file becomes
/// executable.
pub(super) fn copy_task_folder(
    trial: &PreparedTrial<'_>,
    sandbox: &Sandbox,
    source: &str,
    destination: &str,
) {
    for (path, entry) in trial.scenario.files.below(source) {
        let mut entry = entry.clone();
        if let TreeEntry::File { executable, .. } = &mut entry
            && path.extension().is_some_and(|extension| extension == "sh")
        {
            *executable = true;
        }
        sandbox.write(Path::new(destination).join(path), UserId::ROOT, entry);
    }
}

/// Returns the account of the user that the task names, or else of the image's user, or else of
/// root.
pub(super) async fn find_account(
    trial: &PreparedTrial<'_>,
    task_user: Option<&str>,
    sandbox: &mut Sandbox,
) -> Result<UserAccount, AttemptError> {
    let image = &trial.image.info;
    let task_user = task_user.filter(|user| !user.is_empty());
    let user = task_user.or(image.user.as_deref()).unwrap_or("0");

    let mut account = UserAccount::find_in_image(sandbox, user).await?;
    if let Some((_, home)) = image.env.iter().find(|(name, _)| name == "HOME") {
        account.home.clone_from(home);
    }
    Ok(account)
}

/// Returns a task's variables, with each value of the form `${NAME}` or `${NAME:-default}`
/// replaced.
///
/// A name is looked up only among the secrets that the operator allows, and never in the worker's
/// own environment.
pub(super) fn resolve_env(
    variables: &BTreeMap<String, String>,
    secrets: &HashMap<String, String>,
) -> Result<EnvVars, AttemptError> {
    let mut resolved = EnvVars::new();
    for (name, value) in variables {
        resolved.push((name.clone(), resolve_value(value, secrets)?.to_owned()));
    }
    Ok(resolved)
}

fn resolve_value<'a>(
    value: &'a str,
    secrets: &'a HashMap<String, String>,
) -> Result<&'a str, AttemptError> {
    let Some(reference) = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')) else {
        return Ok(value);
    };
    let (name, default) = match reference.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (reference, None),
    };
    secrets.get(name).map(String::as_str).or(default).ok_or_else(|| {
        AttemptError::misconfigured(format!(
            "the task asks for {name}; set it, and list it under `pass_env` in canarygrid.yaml"
        ))
    })
}

/// Harbor passes the entry point a command that sleeps forever. Our command ends at once, and
/// whatever the entry point has started keeps running.
async fn run_entrypoint(
    trial: &PreparedTrial<'_>,
    task: &HarborTask,
    sandbox: &mut Sandbox,
) -> Result<(), AttemptError> {
    let entrypoint = trial.image.info.entrypoint.clone();
    if entrypoint.is_empty() {
        return Ok(());
    }

    let account = find_account(trial, None, sandbox).await?;
    let folder = working_folder(trial, task);
    let env = resolve_env(&task.agent.env, &trial.context.capabilities.secrets)?;
    let command = SandboxCommand::new(account.user, folder, entrypoint, ENTRYPOINT_TIMEOUT)
        .with_arguments(["sh", "-c", "true"]);

    let output = sandbox.run(account.apply_to(command).with_env(env)).await?;
    if !output.succeeded() {
        return Err(AttemptError::misconfigured(
            r#"the image's ENTRYPOINT failed, or never ran its arguments; end it with exec "$@""#,
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use canarygrid_store::InfraError;

    use super::*;

    #[test]
    fn a_reference_is_replaced_by_an_allowed_secret_or_else_by_its_default() {
        let secrets = HashMap::from([("TOKEN".to_owned(), "abc".to_owned())]);

        assert_eq!(resolve_value("plain", &secrets), Ok("plain"));
        assert_eq!(resolve_value("${TOKEN}", &secrets), Ok("abc"));
        assert_eq!(resolve_value("${TOKEN:-none}", &secrets), Ok("abc"));
        assert_eq!(resolve_value("${OTHER:-none}", &secrets), Ok("none"));
    }

    #[test]
    fn a_reference_cannot_read_the_workers_own_environment() {
        let error = resolve_value("${PATH}", &HashMap::new()).unwrap_err();

        assert_eq!(error.reason, InfraError::Misconfigured);
    }
}
