//! This module decides what a worker may do, and reads the keys and secrets that it needs from the
//! environment.

use canarygrid_store::Requirement;
use canarygrid_wire::ModelProtocol;
use canarygrid_worker::{Capabilities, from_env};

use crate::planning::{PlanError, RunRequest};
use crate::settings::{Settings, SettingsError};

/// Builds the capabilities of a worker that serves a grid. `allowed` holds the labels and
/// permissions that its operator gave it.
///
/// If the settings list no provider, the worker serves each vendor whose key is set.
pub(crate) fn build_for_grid_worker(
    settings: &Settings,
    allowed: impl IntoIterator<Item = Requirement>,
) -> Result<Capabilities, SettingsError> {
    let others = allowed.into_iter().collect();
    let mut capabilities = Capabilities { others, ..Capabilities::default() };

    for name in settings.provider_names() {
        capabilities.providers.insert(name.to_owned(), settings.build_provider(name)?);
    }
    if capabilities.providers.is_empty() {
        for vendor in ModelProtocol::ALL.iter().map(|protocol| protocol.vendor()) {
            if let Ok(provider) = settings.build_provider(vendor) {
                capabilities.providers.insert(vendor.to_owned(), provider);
            }
        }
    }

    for name in &settings.pass_env {
        let value = from_env(name).ok_or_else(|| SettingsError::MissingVariable(name.clone()))?;
        capabilities.secrets.insert(name.clone(), value);
    }
    Ok(capabilities)
}

/// Builds the capabilities of a worker in the user's own process, which may do whatever `request`
/// asks.
pub(crate) fn build_for_local_worker(request: &RunRequest) -> Result<Capabilities, PlanError> {
    // A run that would be refused anyway is refused before the user is asked for a key.
    let graders = request.choose_graders()?;
    request.check_metering(&graders)?;

    let settings = request.settings();
    let others = Requirement::PERMISSIONS.into();
    let mut capabilities = Capabilities { others, ..Capabilities::default() };
    for name in &settings.pass_env {
        if let Some(value) = from_env(name) {
            capabilities.secrets.insert(name.clone(), value);
        }
    }

    let graders = graders.embeddings.iter().chain(&graders.judge);
    let arm_providers = request.agents().iter().filter_map(|arm| arm.provider.as_ref());
    for name in graders.map(|grader| &grader.provider).chain(arm_providers) {
        capabilities.providers.insert(name.clone(), settings.build_provider(name)?);
    }

    for arm in request.agents() {
        for variable in &arm.manifest.secrets {
            let Some(value) = from_env(variable) else {
                let variable = variable.clone();
                return Err(PlanError::MissingSecret { arm: arm.name.clone(), variable });
            };
            capabilities.secrets.insert(variable.clone(), value);
        }
    }
    Ok(capabilities)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::planning::RequestOptions;
    use crate::test_support::{Project, UNSET_VARIABLE, assert_bad_input, install_tls};

    const KEYLESS_PROVIDER: &str =
        "providers: {local: {protocol: openai-chat, base_url: 'http://provider.invalid'}}";

    fn build_local(project: &Project, yaml: &str) -> Result<Capabilities, PlanError> {
        let settings =
            project.settings(&format!("{yaml}\narms: {{mine: {{harness: agent.yaml}}}}"));
        build_for_local_worker(&RequestOptions::default().build_request(project.path(), &settings)?)
    }

    #[test]
    fn a_grid_worker_has_only_what_its_operator_allows() {
        install_tls();
        let settings = Project::new().settings(&format!("{KEYLESS_PROVIDER}\npass_env: [PATH]"));
        let label = Requirement::Label("gpu".to_owned());

        let capabilities = build_for_grid_worker(&settings, [label.clone()]).unwrap();
        assert_eq!(capabilities.others, [label].into());
        assert_eq!(capabilities.providers.keys().collect::<Vec<_>>(), ["local"]);
        assert_eq!(capabilities.secrets.keys().collect::<Vec<_>>(), ["PATH"]);
    }

    #[test]
    fn only_a_grid_worker_insists_on_every_passed_variable() {
        install_tls();
        let project = Project::new();
        project.write("agent.yaml", "{name: agent, command: [run]}");
        let yaml = format!("{KEYLESS_PROVIDER}\npass_env: [{UNSET_VARIABLE}]");

        assert_bad_input(build_for_grid_worker(&project.settings(&yaml), []), "`pass_env` lists");
        let local = build_local(&project, &yaml).unwrap();
        assert!(local.secrets.is_empty() && local.providers.is_empty());
        assert_eq!(local.others, Requirement::PERMISSIONS.into());
    }

    #[test]
    fn a_local_worker_needs_the_secrets_of_its_harnesses() {
        let project = Project::new();
        let manifest = format!("{{name: agent, command: [run], secrets: [{UNSET_VARIABLE}]}}");
        project.write("agent.yaml", &manifest);

        assert_bad_input(build_local(&project, ""), &format!("mine needs {UNSET_VARIABLE}"));
    }
}
