//! This module works out how much a run would use of a worker, and holds that against the limits that
//! the worker's operator has set.
//!
//! A [`Requirement`] is something that a worker has or lacks. A demand is an amount, or depends on who
//! asks. The coordinator checks the demands to choose a worker, and the worker checks them again.

use std::collections::BTreeSet;

use canarygrid_scenarios::Scenario;
use serde::{Deserialize, Serialize};

use crate::{Plan, Requirement, Resources};

/// What a run would use of a worker, and who asks for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Demands {
    /// No sandbox of the run asks for more than this.
    pub resources: Resources,
    /// The run reads these of the worker's variables, if the worker has them.
    pub variables: BTreeSet<String>,
    /// This is the name of the token that first submitted the run, if that token has a name.
    pub submitter: Option<String>,
}

/// The limits that a worker's operator sets on submitted plans.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorkerLimits {
    /// No sandbox may ask for more than this.
    pub resources: Resources,
    /// The plans of these submitters may read the worker's variables. See [`WorkerLimits::ANYONE`].
    pub pass_env_to: BTreeSet<String>,
}

impl Demands {
    /// Returns the demands of `plan` apart from its scenarios. The caller loads each of those, and
    /// passes it to [`Demands::add_scenario`].
    pub fn of_plan(plan: &Plan) -> Self {
        let mut variables = BTreeSet::new();
        for requirement in Requirement::of(plan, []) {
            if let Requirement::Secret(name) = requirement {
                variables.insert(name);
            }
        }
        Self { resources: plan.resources, variables, submitter: None }
    }

    /// Adds what a scenario asks for by itself, which only a Harbor task can do.
    pub fn add_scenario(&mut self, scenario: &Scenario) {
        let Some(task) = &scenario.harbor else { return };
        let resources = &mut self.resources;
        let cpus = task.cpus.filter(|cpus| cpus.is_finite());
        resources.cpus = resources.cpus.max(cpus.unwrap_or_default());
        resources.memory_mb = resources.memory_mb.max(task.memory_mb.unwrap_or_default());

        for env in [&task.agent.env, &task.verifier.env, &task.solution_env] {
            let names = env.values().filter_map(|value| read_variable_name(value));
            self.variables.extend(names.map(String::from));
        }
    }
}

/// Returns the name in a value of the form `${NAME}` or `${NAME:-default}`.
fn read_variable_name(value: &str) -> Option<&str> {
    value.strip_prefix("${")?.strip_suffix('}')?.split(":-").next()
}

impl WorkerLimits {
    /// In `pass_env_to`, this name stands for every submitter, with or without a name.
    pub const ANYONE: &str = "anyone";

    /// Returns the limits with these values.
    pub fn new(resources: Resources, pass_env_to: BTreeSet<String>) -> Self {
        Self { resources, pass_env_to }
    }

    /// Lists the flags that the operator would have to give before the worker may take a run, each
    /// with its reason. `capabilities` are the worker's own, and say which variables it has.
    pub fn list_missing_flags(
        &self,
        demands: &Demands,
        capabilities: &BTreeSet<Requirement>,
    ) -> Vec<String> {
        let (asked, allowed) = (demands.resources, self.resources);
        let amounts: [(&str, f64, f64); 3] = [
            ("--max-cpus", asked.cpus, allowed.cpus),
            ("--max-memory-mb", asked.memory_mb.into(), allowed.memory_mb.into()),
            ("--max-processes", asked.processes.into(), allowed.processes.into()),
        ];

        let mut missing = Vec::new();
        for (flag, asked, allowed) in amounts {
            if asked > allowed {
                missing
                    .push(format!("{flag} {asked} (or ask for {allowed} or less in `resources`)"));
            }
        }

        let variables: Vec<&str> = demands
            .variables
            .iter()
            .filter(|name| capabilities.contains(&Requirement::Secret((*name).clone())))
            .map(String::as_str)
            .collect();
        let submitter = demands.submitter.as_deref().unwrap_or(Self::ANYONE);
        let may_read =
            self.pass_env_to.contains(submitter) || self.pass_env_to.contains(Self::ANYONE);
        if !variables.is_empty() && !may_read {
            let variables = variables.join(" and ");
            missing.push(format!("--pass-env-to {submitter} (the run reads {variables})"));
        }
        missing
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_scenarios::{Tree, TreeEntry};

    use super::*;

    fn demands(variables: &[&str], submitter: Option<&str>) -> Demands {
        Demands {
            resources: Resources::default(),
            variables: variables.iter().map(|name| (*name).to_owned()).collect(),
            submitter: submitter.map(String::from),
        }
    }

    /// Asks a worker that has the default resources and the variable `KEY`.
    fn list_missing_flags(demands: &Demands, pass_env_to: &[&str]) -> Vec<String> {
        let pass_env_to = pass_env_to.iter().map(|name| (*name).to_owned()).collect();
        let capabilities = [Requirement::Secret("KEY".to_owned())].into();
        WorkerLimits::new(Resources::default(), pass_env_to)
            .list_missing_flags(demands, &capabilities)
    }

    #[test]
    fn each_amount_above_its_limit_is_named() {
        let mut demands = demands(&[], None);
        assert!(list_missing_flags(&demands, &[]).is_empty());

        demands.resources = Resources { cpus: 2.5, memory_mb: 4097, processes: 9000 };
        assert_eq!(
            list_missing_flags(&demands, &[]),
            [
                "--max-cpus 2.5 (or ask for 2 or less in `resources`)",
                "--max-memory-mb 4097 (or ask for 4096 or less in `resources`)",
                "--max-processes 9000 (or ask for 1024 or less in `resources`)",
            ]
        );
    }

    #[test]
    fn only_a_listed_submitter_reads_the_workers_variables() {
        let named = demands(&["KEY"], Some("ci"));
        let unnamed = demands(&["KEY"], None);

        assert!(list_missing_flags(&named, &["ci"]).is_empty());
        assert!(list_missing_flags(&named, &["anyone"]).is_empty());
        assert!(list_missing_flags(&unnamed, &["anyone"]).is_empty());
        assert!(list_missing_flags(&demands(&["OTHER"], None), &[]).is_empty());
        assert_eq!(list_missing_flags(&named, &["ops"]), ["--pass-env-to ci (the run reads KEY)"]);
        assert_eq!(
            list_missing_flags(&unnamed, &["ci"]),
            ["--pass-env-to anyone (the run reads KEY)"]
        );
    }

    #[test]
    fn a_harbor_task_adds_its_own_amounts_and_variables() {
        let task = r#"
            [environment]
            memory_mb = 9000
            [verifier]
            env = { A = "${KEY:-none}", B = "plain" }
            [solution]
            env = { C = "${OTHER}" }
        "#;
        let mut files = Tree::default();
        files.insert("task.toml", TreeEntry::text(task));
        files.insert("environment/Dockerfile", TreeEntry::text("FROM scratch"));
        files.insert("instruction.md", TreeEntry::text("Rest."));
        files.insert("tests/test.sh", TreeEntry::text("true"));

        let mut found = demands(&[], None);
        found.add_scenario(&Scenario::from_files("task", files).unwrap());

        let mut expected = demands(&["KEY", "OTHER"], None);
        expected.resources.memory_mb = 9000;
        assert_eq!(found, expected);
    }
}
