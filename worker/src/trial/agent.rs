//! Turns a manifest into the command that starts the agent.

use std::path::Path;

use canarygrid_gateway::PORT;
use canarygrid_harnesses::{Placeholder, fill};
use canarygrid_scenarios::{Entry, WORKSPACE, shell_script};
use canarygrid_store::Outcome;
use canarygrid_wire::{Mode, Protocol};

use super::account::Account;
use super::layout::{AGENT_HOME, SOLUTION};
use super::task::Task;
use super::{harbor, misconfigured};
use crate::install::BUNDLE_FOLDER;
use crate::sandbox::{Command, Sandbox, User};

/// Harnesses insist on a key. The gateway swaps this one for the real one.
const STAND_IN_KEY: &str = "canarygrid-stand-in-key";

/// What a manifest's `env` starts from. The model variables are those that the vendors' libraries read.
const DEFAULT_ENV: [(&str, &str); 6] = [
    ("SHELL", "/bin/bash"),
    ("TERM", "dumb"),
    ("ANTHROPIC_BASE_URL", "{gateway}"),
    ("ANTHROPIC_API_KEY", "{api_key}"),
    ("OPENAI_BASE_URL", "{gateway}/v1"),
    ("OPENAI_API_KEY", "{api_key}"),
];

fn gateway_url() -> String {
    format!("http://127.0.0.1:{PORT}")
}

/// Set even when no host is listed, so that what a harness tries to reach is on record.
pub(super) fn proxy_env() -> impl Iterator<Item = (String, String)> {
    let settings = [
        ("http_proxy", gateway_url()),
        ("https_proxy", gateway_url()),
        ("no_proxy", "127.0.0.1,localhost".to_owned()),
    ];
    settings
        .into_iter()
        .flat_map(|(name, value)| [(name.to_uppercase(), value.clone()), (name.to_owned(), value)])
}

/// Gives the agent its workspace, home and way to the gateway. Says where that home is.
pub(super) async fn prepare(
    task: &Task<'_>,
    sandbox: &mut Sandbox,
) -> Result<(Command, String), Outcome> {
    let (arm, manifest, definition) = (&task.arm, &task.arm.manifest, &task.scenario.definition);
    let uses_solution = manifest.uses(Placeholder::Solution);
    let (mut account, folder, task_env) = match &task.scenario.harbor {
        Some(rules) => {
            let plays_solution =
                uses_solution || (task.plan.mode == Mode::Scripted && manifest.calls_a_model());
            let account = harbor::lay_out(task, rules, sandbox, plays_solution).await?;
            let (folder, mut env) = (harbor::workdir(task, rules), rules.agent.env.clone());
            sandbox.put_all(&folder, account.user, task.overlay.in_workspace());
            if plays_solution {
                env.extend(rules.solution_env.clone());
            }
            (account, folder, harbor::env(task, &env)?)
        }
        None => {
            sandbox.hand_over(WORKSPACE, User::AGENT);
            (Account::agent(), WORKSPACE.to_owned(), Vec::new())
        }
    };
    // A harness needs a home that it can write to.
    if [AGENT_HOME, "/", "/nonexistent", ""].contains(&account.home.as_str()) {
        AGENT_HOME.clone_into(&mut account.home);
        sandbox.make_folder(AGENT_HOME, account.user, 0o700);
    }
    let (user, home) = (account.user, account.home.as_str());

    let gateway = gateway_url();
    let values = Placeholder::ALL.map(|placeholder| {
        let value = match placeholder {
            Placeholder::Prompt => Some(definition.prompt.as_str()),
            Placeholder::Model => arm.model.as_deref(),
            Placeholder::Vendor => arm.protocol.map(Protocol::vendor),
            Placeholder::Gateway => Some(gateway.as_str()),
            Placeholder::ApiKey => Some(STAND_IN_KEY),
            Placeholder::Bundle => Some(BUNDLE_FOLDER),
            Placeholder::Home => Some(home),
            Placeholder::Workspace => Some(folder.as_str()),
            Placeholder::TestCommand => definition.test_command.as_deref(),
            Placeholder::Solution => Some(SOLUTION),
        };
        (placeholder.name(), value)
    });

    for (path, template) in &manifest.home_files {
        if let Some(text) = fill(template, &values) {
            sandbox.put(Path::new(home).join(path), user, Entry::text(text));
        }
    }
    sandbox.put_all(home, user, task.overlay.in_home());
    if let Some(steps) = task.solution.as_ref().filter(|_| uses_solution) {
        sandbox.put(SOLUTION, User::ROOT, Entry::text(shell_script(steps)));
    }
    sandbox.listen(PORT);

    let filled = |(name, template): (&str, &str)| Some((name.to_owned(), fill(template, &values)?));
    let own_env = manifest.env.iter().map(|(name, template)| (name.as_str(), template.as_str()));
    let secret = |name: &String| {
        Ok((
            name.clone(),
            task.secret(name)
                .cloned()
                .ok_or_else(|| misconfigured(format!("this worker has no {name}")))?,
        ))
    };
    let secrets: Vec<(String, String)> =
        manifest.secrets.iter().map(secret).collect::<Result<_, Outcome>>()?;
    let argv = manifest.command.iter().filter_map(|template| fill(template, &values)).collect();
    let mut command = Command::new(user, &folder, argv, definition.timeout);
    command.done_when =
        manifest.done_when.as_ref().and_then(|pattern| regex::bytes::Regex::new(pattern).ok());
    // Last on the path, so that a bundle's own Python does not stand in for the image's.
    let path = [("PATH", format!("{}:{BUNDLE_FOLDER}/bin:{BUNDLE_FOLDER}", sandbox.path()))];
    let command = account
        .signs(command)
        .with_env(path)
        .with_env(DEFAULT_ENV.into_iter().filter_map(filled))
        .with_env(proxy_env());
    let command = command.with_env(task_env).with_env(own_env.filter_map(filled)).with_env(secrets);
    Ok((command, account.home))
}
