//! What a run asks of a worker, and only the worker's operator can grant.

use std::collections::BTreeSet;
use std::fmt;

use canarygrid_harnesses::{Install, builtin, builtin_names};
use canarygrid_scenarios::{HostRule, Scenario};
use serde::{Deserialize, Serialize};

use crate::{Arm, Bundle, Plan};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    Label(String),
    Provider(String),
    /// One of the worker's environment variables.
    Secret(String),
    /// A sandbox with a writable system and Docker's usual powers.
    Root,
    Egress,
    PrivateEgress,
    /// Images, packages and set-up commands of the submitter's choosing, with the worker's network.
    Builds,
}

impl Requirement {
    pub const PERMISSIONS: [Self; 4] =
        [Self::Root, Self::Egress, Self::PrivateEgress, Self::Builds];

    /// `scenarios` are the plan's own.
    pub fn of<'a>(
        plan: &Plan,
        scenarios: impl IntoIterator<Item = &'a Scenario>,
    ) -> BTreeSet<Self> {
        let graders = plan.graders.embeddings.iter().chain(&plan.graders.judge);
        let graders = graders.map(|grader| Self::Provider(grader.provider.clone()));
        let arms = plan.arms.iter().filter(|_| plan.regraded.is_none()).flat_map(Self::of_arm);
        graders.chain(arms).chain(scenarios.into_iter().flat_map(Self::of_scenario)).collect()
    }

    fn of_arm(arm: &Arm) -> impl Iterator<Item = Self> {
        let manifest = &arm.manifest;
        let is_built_in = |source: &Install| {
            let mut manifests = builtin_names().filter_map(builtin).flatten();
            manifests.any(|manifest| manifest.install.as_ref() == Some(source))
        };
        // A plan that brings its own list of packages could put anything in it.
        let builds = match (&arm.bundle, &manifest.install) {
            (Some(Bundle::Files(_)), _) | (None, None | Some(Install::Local(_))) => false,
            (None, Some(source)) => !is_built_in(source),
            (Some(_), _) => true,
        };
        (builds.then_some(Self::Builds).into_iter())
            .chain(arm.provider.clone().map(Self::Provider))
            .chain(manifest.secrets.iter().cloned().map(Self::Secret))
            .chain(manifest.network.iter().map(Self::to_reach))
    }

    pub fn of_scenario(scenario: &Scenario) -> impl Iterator<Item = Self> {
        let environment = &scenario.definition.environment;
        let builds = environment.image.is_some()
            || !environment.setup.is_empty()
            || scenario.files.file("environment/Dockerfile").is_some();
        let verifier = scenario.harbor.iter().flat_map(|task| &task.verifier.network);
        (builds.then_some(Self::Builds).into_iter())
            .chain(scenario.harbor.as_ref().map(|_| Self::Root))
            .chain(scenario.definition.network.iter().chain(verifier).map(Self::to_reach))
    }

    pub fn word(&self) -> String {
        match self {
            Self::Label(label) => format!("label:{label}"),
            Self::Provider(name) => format!("provider:{name}"),
            Self::Secret(name) => format!("env:{name}"),
            Self::Root => "root".to_owned(),
            Self::Egress => "egress".to_owned(),
            Self::PrivateEgress => "private-egress".to_owned(),
            Self::Builds => "builds".to_owned(),
        }
    }

    fn to_reach(host: &HostRule) -> Self {
        if host.is_private() { Self::PrivateEgress } else { Self::Egress }
    }
}

/// As the operator would grant it.
impl fmt::Display for Requirement {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Label(label) => write!(out, "--label {label}"),
            Self::Provider(name) => write!(out, "the provider {name}"),
            Self::Secret(name) => write!(out, "{name} under pass_env"),
            permission => write!(out, "--allow {}", permission.word()),
        }
    }
}
