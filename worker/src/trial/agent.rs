//! Turns a manifest into the command that starts the agent.

use std::path::Path;

use canarygrid_harnesses::{Placeholder, fill};
use canarygrid_scenarios::{Entry, Scenario, Step, WORKSPACE, shell_script};
use canarygrid_store::Arm;
use canarygrid_wire::Protocol;

use super::layout::{AGENT_HOME, GATEWAY_PORT, SOLUTION};
use crate::install::BUNDLE_FOLDER;
use crate::sandbox::{Command, Sandbox, User};

/// Harnesses insist on a key. The gateway swaps this one for the real one.
const STAND_IN_KEY: &str = "canarygrid-stand-in-key";

/// What a manifest's `env` starts from. The model variables are those that the vendors' libraries read.
const DEFAULT_ENV: [(&str, &str); 10] = [
    ("PATH", "/usr/local/bin:/usr/bin:/bin:{bundle}/bin:{bundle}"),
    ("HOME", "{home}"),
    ("USER", "agent"),
    ("SHELL", "/bin/bash"),
    ("LANG", "C.UTF-8"),
    ("TERM", "dumb"),
    ("ANTHROPIC_BASE_URL", "{gateway}"),
    ("ANTHROPIC_API_KEY", "{api_key}"),
    ("OPENAI_BASE_URL", "{gateway}/v1"),
    ("OPENAI_API_KEY", "{api_key}"),
];

/// Gives the agent its workspace, home and way to the gateway.
pub(super) fn prepare(
    sandbox: &Sandbox,
    arm: &Arm,
    scenario: &Scenario,
    solution: Option<&[Step]>,
) -> Command {
    let (manifest, task) = (&arm.manifest, &scenario.definition);
    let gateway = format!("http://127.0.0.1:{GATEWAY_PORT}");
    let values = Placeholder::ALL.map(|placeholder| {
        let value = match placeholder {
            Placeholder::Prompt => Some(task.prompt.as_str()),
            Placeholder::Model => arm.model.as_deref(),
            Placeholder::Vendor => arm.protocol.map(Protocol::vendor),
            Placeholder::Gateway => Some(gateway.as_str()),
            Placeholder::ApiKey => Some(STAND_IN_KEY),
            Placeholder::Bundle => Some(BUNDLE_FOLDER),
            Placeholder::Home => Some(AGENT_HOME),
            Placeholder::Workspace => Some(WORKSPACE),
            Placeholder::TestCommand => task.test_command.as_deref(),
            Placeholder::Solution => Some(SOLUTION),
        };
        (placeholder.name(), value)
    });

    sandbox.hand_over(WORKSPACE, User::Agent);
    sandbox.make_folder(AGENT_HOME, User::Agent, 0o700);
    for (path, template) in &manifest.home_files {
        if let Some(text) = fill(template, &values) {
            sandbox.put(Path::new(AGENT_HOME).join(path), User::Agent, Entry::text(text));
        }
    }
    if let Some(steps) = solution.filter(|_| manifest.uses(Placeholder::Solution)) {
        sandbox.put(SOLUTION, User::Root, Entry::text(shell_script(steps)));
    }
    sandbox.listen(GATEWAY_PORT);

    let own_env = manifest.env.iter().map(|(name, template)| (name.as_str(), template.as_str()));
    let env = DEFAULT_ENV.into_iter().chain(own_env);
    Command {
        user: User::Agent,
        folder: WORKSPACE,
        env: env
            .filter_map(|(name, template)| Some((name.to_owned(), fill(template, &values)?)))
            .collect(),
        argv: manifest.command.iter().filter_map(|template| fill(template, &values)).collect(),
        timeout: task.timeout,
    }
}
