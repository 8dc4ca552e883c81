//! This module fills in the placeholders of a manifest, and builds the agent's environment
//! variables.

use canarygrid_gateway::PORT;
use canarygrid_harnesses::{BASE_URL_PLACEHOLDER, Install, Placeholder, fill_template};
use canarygrid_scenarios::HostRule;
use canarygrid_wire::ModelProtocol;

use super::command_line::Argument;
use super::direct_route::build_direct_env;
use super::paths::SOLUTION_SCRIPT;
use super::prepare::PreparedTrial;
use crate::attempt_error::AttemptError;
use crate::install::BUNDLE_FOLDER;
use crate::sandbox::EnvVars;

/// Harnesses refuse to start without a key. The gateway replaces this one with the real key.
const STAND_IN_KEY: &str = "canarygrid-stand-in-key";

const LOOPBACK_HOSTS: &str = "127.0.0.1,localhost";
/// These are the sandbox's own name, and the endings that no public name has.
const RESERVED_HOSTS: &str = "sandbox,0.0.0.0,.localhost,.local,.test,.example,.internal";

/// Every agent has these variables, unless its manifest replaces them. The last four are the ones
/// that the vendors' client libraries read.
const DEFAULT_ENV: [(&str, &str); 6] = [
    ("SHELL", "/bin/bash"),
    ("TERM", "dumb"),
    ("ANTHROPIC_BASE_URL", "{gateway}"),
    ("ANTHROPIC_API_KEY", "{api_key}"),
    ("OPENAI_BASE_URL", "{gateway}/v1"),
    ("OPENAI_API_KEY", "{api_key}"),
];
/// Only a harness that lists Gemini's protocol has these. Another may reach Google on its own.
const GEMINI_ENV: [(&str, &str); 2] =
    [("GOOGLE_GEMINI_BASE_URL", "{gateway}"), ("GEMINI_API_KEY", "{api_key}")];

/// A user's arguments and variables may hold JSON or prose. So only these placeholders are filled
/// there, which a user has no other way to write.
const USER_PLACEHOLDERS: [Placeholder; 5] = [
    Placeholder::Gateway,
    Placeholder::ApiKey,
    Placeholder::Bundle,
    Placeholder::Home,
    Placeholder::Workspace,
];

/// The values that a manifest's placeholders, such as `{prompt}`, have in one trial.
pub(super) struct ManifestPlaceholders<'a> {
    pub(super) trial: &'a PreparedTrial<'a>,
    pub(super) home: &'a str,
    pub(super) workspace: &'a str,
    /// This is absent if the harness reads its prompts on its standard input.
    pub(super) prompt: Option<&'a str>,
}

impl ManifestPlaceholders<'_> {
    /// Returns `template` with its placeholders replaced, or `None` if one of them has no value.
    pub(super) fn fill(&self, template: &str) -> Option<String> {
        self.fill_only(&Placeholder::ALL, template)
    }

    /// Returns the argument with its placeholders replaced, or `None` if one of them has no value.
    pub(super) fn fill_argument(&self, argument: Argument<'_>) -> Option<String> {
        match argument {
            Argument::Manifest(template) => self.fill(template),
            Argument::User(text) => self.fill_only(&USER_PLACEHOLDERS, text),
        }
    }

    fn fill_only(&self, placeholders: &[Placeholder], template: &str) -> Option<String> {
        let arm = &self.trial.arm;
        let definition = &self.trial.scenario.definition;
        // On the direct route, the harness must find no address but its vendor's.
        let gateway_url = arm.manifest.active_direct_route().is_none().then(gateway_url);

        let vendor = arm.model_protocol().map(ModelProtocol::vendor);
        let version = if vendor == Some(ModelProtocol::OpenaiChat.vendor()) { "/v1" } else { "" };
        let base_url = gateway_url.as_ref().map(|url| format!("{url}{version}"));

        let values = placeholders.iter().map(|placeholder| {
            let value = match placeholder {
                Placeholder::Prompt => self.prompt,
                Placeholder::Model => arm.model.as_deref(),
                Placeholder::Vendor => vendor,
                Placeholder::Gateway => gateway_url.as_deref(),
                Placeholder::ApiKey => Some(STAND_IN_KEY),
                Placeholder::Bundle => Some(BUNDLE_FOLDER),
                Placeholder::Home => Some(self.home),
                Placeholder::Workspace => Some(self.workspace),
                Placeholder::TestCommand => definition.test_command.as_deref(),
                Placeholder::Solution => Some(SOLUTION_SCRIPT),
            };
            (placeholder.name(), value)
        });
        let values = values.chain([(BASE_URL_PLACEHOLDER, base_url.as_deref())]);
        fill_template(template, &values.collect::<Vec<_>>())
    }

    /// Returns the variable with its value filled in, or `None` if a placeholder has no value.
    fn fill_variable(&self, name: &str, template: &str) -> Option<(String, String)> {
        Some((name.to_owned(), self.fill(template)?))
    }
}

/// Returns the agent's environment variables. A later one replaces an earlier one.
///
/// `image_path` is the image's own `PATH`, and `task_env` holds the variables of a Harbor task.
pub(super) fn build_agent_env(
    values: &ManifestPlaceholders<'_>,
    image_path: &str,
    task_env: EnvVars,
) -> Result<EnvVars, AttemptError> {
    let manifest = &values.trial.arm.manifest;
    let secrets = &values.trial.context.capabilities.secrets;

    let mut env = vec![("PATH".to_owned(), image_path.to_owned())];
    let speaks_gemini = manifest.list_protocols().contains(&ModelProtocol::Gemini);
    for (name, template) in DEFAULT_ENV.iter().chain(GEMINI_ENV.iter().filter(|_| speaks_gemini)) {
        env.extend(values.fill_variable(name, template));
    }
    let scenario = &values.trial.scenario;
    let needs_proxy = !manifest.network.is_empty() || manifest.active_direct_route().is_some();
    env.extend(match scenario.harbor {
        Some(_) if !needs_proxy => build_harbor_proxy_env(&scenario.definition.network),
        _ => build_proxy_env(LOOPBACK_HOSTS),
    });
    env.extend(task_env);
    for (name, template) in &manifest.env {
        env.extend(values.fill_variable(name, template));
    }
    env.extend(build_direct_env(manifest, |template| values.fill(template)));

    for (name, template) in manifest.active_platform_mode().iter().flat_map(|mode| &mode.env) {
        env.retain(|(earlier, _)| earlier != name);
        env.extend(template.as_ref().and_then(|template| values.fill_variable(name, template)));
    }
    for (name, text) in &manifest.arm_launch.env {
        env.extend(values.fill_only(&USER_PLACEHOLDERS, text).map(|value| (name.clone(), value)));
    }
    for (name, template) in &values.trial.scenario.definition.launch.env {
        env.extend(template.as_ref().and_then(|template| values.fill_variable(name, template)));
    }

    // The bundle comes last, so that its own Python does not hide the image's. It is added to a
    // `PATH` of the user's too, because the harness's command may be in it.
    if let Some((_, path)) = env.iter_mut().rfind(|(name, _)| name == "PATH") {
        *path = format!("{path}:{BUNDLE_FOLDER}/bin:{BUNDLE_FOLDER}");
        if let Some(Install::Pypi(pypi)) = &manifest.install
            && let Some(folder) = &pypi.program_folder
        {
            *path = format!("{path}:{BUNDLE_FOLDER}/packages/{folder}");
        }
    }

    for name in &manifest.secrets {
        let Some(value) = secrets.get(name) else {
            return Err(AttemptError::misconfigured(format!("this worker has no {name}")));
        };
        env.push((name.clone(), value.clone()));
    }
    Ok(env)
}

/// Returns the variables that make programs use the gateway as their proxy.
///
/// They are set even if no host is allowed, so that the gateway records what a harness tries to
/// reach.
fn build_proxy_env(local_hosts: &str) -> EnvVars {
    let variables = [
        ("http_proxy", gateway_url()),
        ("https_proxy", gateway_url()),
        ("no_proxy", local_hosts.to_owned()),
    ];

    let mut env = EnvVars::new();
    for (name, value) in variables {
        env.push((name.to_uppercase(), value.clone()));
        env.push((name.to_owned(), value));
    }
    env
}

/// Returns the same for a phase of a Harbor task, which may give its own servers any name. A request
/// for such a name must not go to the gateway.
pub(super) fn build_harbor_proxy_env(allowed_hosts: &[HostRule]) -> EnvVars {
    if allowed_hosts.is_empty() {
        return EnvVars::new();
    }
    build_proxy_env(&format!("{LOOPBACK_HOSTS},{RESERVED_HOSTS}"))
}

fn gateway_url() -> String {
    format!("http://127.0.0.1:{PORT}")
}
