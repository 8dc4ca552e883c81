//! This module holds an assignment to the limits that the worker's operator has set.
//!
//! The coordinator checks them too, but the worker does not trust it, and release 0.1.0 does not.

use canarygrid_proto::Assignment;
use canarygrid_scenarios::Scenario;
use canarygrid_store::{Demands, Plan, WorkerLimits};
use serde_json::Value;

use crate::attempt_error::AttemptError;
use crate::capabilities::Capabilities;

/// Returns an error if the trial of `scenario` would use more than `limits` allow.
pub(crate) fn check_limits(
    limits: &WorkerLimits,
    capabilities: &Capabilities,
    assignment: &Assignment,
    plan: &Plan,
    scenario: &Scenario,
) -> Result<(), AttemptError> {
    let options: Value =
        serde_json::from_str(&assignment.terms_json).map_err(AttemptError::misconfigured)?;
    let mut demands = Demands::of_plan(plan);
    demands.add_scenario(scenario);
    demands.submitter = options["submitter"].as_str().map(String::from);

    let missing = limits.list_missing_flags(&demands, &capabilities.met_requirements());
    if missing.is_empty() {
        return Ok(());
    }
    Err(AttemptError::misconfigured(format!("this worker would need {}", missing.join(", "))))
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Resources;
    use canarygrid_wire::Mode;
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_worker_refuses_what_its_coordinator_should_not_have_assigned() {
        let manifest = json!({"name": "a", "command": ["a"], "secrets": ["KEY"]});
        let arms =
            vec![serde_json::from_value(json!({"name": "a", "manifest": manifest})).unwrap()];
        let resources = Resources::default();
        let plan = Plan::new_at(Mode::Scripted, 1, resources, arms, vec![], Timestamp::UNIX_EPOCH);
        let scenario = Scenario::of("task", "{prompt: Rest., success: 'true'}", &[]).unwrap();
        let secrets = [("KEY".to_owned(), "value".to_owned())].into();
        let capabilities = Capabilities { secrets, ..Capabilities::default() };

        let check = |allowed: Resources, options: Value| {
            let limits = WorkerLimits::new(allowed, ["ci".to_owned()].into());
            let assignment = Assignment { terms_json: options.to_string(), ..Default::default() };
            check_limits(&limits, &capabilities, &assignment, &plan, &scenario)
        };

        assert_eq!(check(resources, json!({"submitter": "ci"})), Ok(()));
        assert!(check(resources, json!({})).unwrap_err().detail.contains("--pass-env-to anyone"));
        let small = Resources { cpus: 1.0, ..resources };
        let refusal = check(small, json!({"submitter": "ci"})).unwrap_err();
        assert!(refusal.detail.contains("--max-cpus 2"), "{refusal}");
    }
}
