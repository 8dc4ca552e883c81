//! This module works out what a run asks of a worker, which only the worker's operator can allow.
//!
//! The coordinator uses the result to choose a worker, and the worker checks it again for itself.

use std::collections::BTreeSet;
use std::fmt;

use canarygrid_harnesses::{Install, builtin, builtin_names};
use canarygrid_scenarios::{HostRule, Scenario};
use serde::{Deserialize, Serialize};

use crate::{Arm, Bundle, Plan};

/// The install sources of the built-in manifests of earlier releases.
///
/// A plan holds a copy of each manifest. Without this list, changing a built-in source would make
/// the older copies look like the submitter's own, and their runs would ask for `--allow builds`.
const RELEASED_INSTALLS: &str = include_str!("released_installs.json");

/// Something that a run asks of a worker, and that only the worker's operator can allow.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    /// The worker must have this label.
    Label(String),
    /// The worker must know the provider with this name.
    Provider(String),
    /// The worker must pass on its environment variable with this name.
    Secret(String),
    /// The sandbox needs a writable system and Docker's usual privileges.
    Root,
    /// The sandbox needs to reach public hosts.
    Egress,
    /// The sandbox needs to reach hosts on a private network.
    PrivateEgress,
    /// The worker must use images, packages or set-up commands that the submitter chose, with the
    /// worker's own network.
    Builds,
}

impl Requirement {
    /// The requirements that an operator allows with `--allow`.
    pub const PERMISSIONS: [Self; 4] =
        [Self::Root, Self::Egress, Self::PrivateEgress, Self::Builds];

    /// Returns the requirements of `plan`. A plan holds only the digests of its scenarios, so the
    /// caller loads them and passes them as `scenarios`.
    pub fn of<'a>(
        plan: &Plan,
        scenarios: impl IntoIterator<Item = &'a Scenario>,
    ) -> BTreeSet<Self> {
        let mut requirements = BTreeSet::new();
        for grader in plan.graders.embeddings.iter().chain(&plan.graders.judge) {
            requirements.insert(Self::Provider(grader.provider.clone()));
        }
        // No agent runs when earlier results are graded again.
        if plan.regraded.is_none() {
            requirements.extend(plan.arms.iter().flat_map(Self::of_arm));
        }
        requirements.extend(scenarios.into_iter().flat_map(Self::of_scenario));
        requirements
    }

    fn of_arm(arm: &Arm) -> Vec<Self> {
        let mut requirements = Vec::new();
        if installs_what_submitter_chose(arm) {
            requirements.push(Self::Builds);
        }
        requirements.extend(arm.provider.clone().map(Self::Provider));
        requirements.extend(arm.manifest.secrets.iter().cloned().map(Self::Secret));
        requirements.extend(arm.manifest.network.iter().map(Self::to_reach));
        requirements
    }

    /// Returns the requirements of one scenario. The same one may come more than once.
    pub fn of_scenario(scenario: &Scenario) -> impl Iterator<Item = Self> {
        let environment = &scenario.definition.environment;
        let has_own_image = environment.image.is_some()
            || !environment.setup.is_empty()
            || scenario.files.file("environment/Dockerfile").is_some();

        let mut requirements = Vec::new();
        if has_own_image {
            requirements.push(Self::Builds);
        }
        if scenario.harbor.is_some() {
            requirements.push(Self::Root);
        }
        let verifier_hosts = scenario.harbor.iter().flat_map(|task| &task.verifier.network);
        let hosts = scenario.definition.network.iter().chain(verifier_hosts);
        requirements.extend(hosts.map(Self::to_reach));
        requirements.into_iter()
    }

    /// Returns the short form that `--allow` takes and that listings of workers show.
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

    /// Returns the permission that a sandbox needs to reach `host`.
    fn to_reach(host: &HostRule) -> Self {
        if host.is_private() { Self::PrivateEgress } else { Self::Egress }
    }
}

/// Writes what an operator must give a worker so that it meets the requirement.
impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Label(label) => write!(formatter, "--label {label}"),
            Self::Provider(name) => write!(formatter, "the provider {name}"),
            Self::Secret(name) => write!(formatter, "{name} under pass_env"),
            permission => write!(formatter, "--allow {}", permission.word()),
        }
    }
}

fn installs_what_submitter_chose(arm: &Arm) -> bool {
    match (&arm.bundle, &arm.manifest.install) {
        // These programs are only copied, so nothing is fetched with the worker's network.
        (Some(Bundle::Files(_)), _) | (None, None | Some(Install::Local(_))) => false,
        (None, Some(source)) => !is_built_in(source),
        // A plan that brings its own list of packages could put anything in it.
        (Some(_), _) => true,
    }
}

/// Returns whether a built-in manifest of this release or of an earlier one installs from `source`.
fn is_built_in(source: &Install) -> bool {
    read_released_installs().contains(source) || read_current_installs().contains(source)
}

fn read_released_installs() -> Vec<Install> {
    serde_json::from_str(RELEASED_INSTALLS).unwrap_or_default()
}

fn read_current_installs() -> Vec<Install> {
    let manifests = builtin_names().filter_map(builtin).flatten();
    manifests.filter_map(|manifest| manifest.install).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arm_installed_from(install: serde_json::Value) -> Arm {
        let manifest = json!({"name": "a", "command": ["a"], "install": install});
        serde_json::from_value(json!({"name": "a", "manifest": manifest})).unwrap()
    }

    #[test]
    fn only_a_source_that_was_never_built_in_requires_builds() {
        let released = arm_installed_from(json!({"pypi": {"package": "aider-chat"}}));
        assert_eq!(Requirement::of_arm(&released), []);

        let own = arm_installed_from(json!({"pypi": {"package": "my-agent"}}));
        assert_eq!(Requirement::of_arm(&own), [Requirement::Builds]);
    }

    #[test]
    fn every_built_in_source_is_listed_for_later_releases() {
        let listed = read_released_installs();
        for source in read_current_installs() {
            assert!(
                listed.contains(&source),
                "add {} to released_installs.json, and remove nothing from it",
                json!(source)
            );
        }
    }
}
