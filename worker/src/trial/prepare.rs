//! This module is the first stage of an attempt. It checks that this worker can and may run the
//! assignment, and then fetches and installs everything that the assignment refers to.

use std::sync::Arc;

use canarygrid_gateway::Meter;
use canarygrid_harnesses::Placeholder;
use canarygrid_proto::{Assignment, Lease};
use canarygrid_scenarios::{Scenario, ScriptStep, Step, Tree};
use canarygrid_store::{Arm, Features, Plan, Requirement};
use canarygrid_wire::{Mode, WireLog};

use super::agent_result::no_solution_error;
use super::overlay::OverlayFiles;
use crate::attempt_error::AttemptError;
use crate::context::WorkerContext;
use crate::inputs::RunInputs;
use crate::install::ScenarioImage;
use crate::limits::check_limits;
use crate::sandbox::Volume;

/// A trial with everything that it needs in order to start.
pub(super) struct PreparedTrial<'a> {
    pub(super) context: &'a WorkerContext,
    pub(super) inputs: Arc<RunInputs>,
    pub(super) lease: &'a Lease,
    pub(super) meter: Arc<Meter>,
    pub(super) plan: Plan,
    pub(super) arm: Arm,
    pub(super) scenario: Arc<Scenario>,
    pub(super) image: ScenarioImage,
    pub(super) overlay: OverlayFiles,
    /// These are the steps of the scenario's reference solution, if it has one.
    pub(super) solution: Option<Vec<Step>>,
    /// This is the same solution as the scripted model plays it, with one list for each turn.
    pub(super) script: Option<Vec<Vec<ScriptStep>>>,
    /// In replay mode, these are the model calls to replay.
    pub(super) recording: Option<WireLog>,
    /// If this is set, no agent runs. These files of an earlier attempt are graded instead.
    pub(super) earlier_work: Option<Tree>,
    /// This volume holds the harness, if the harness is installed and is going to run.
    pub(super) bundle: Option<Volume>,
}

/// Checks an assignment, and gets all that it refers to.
pub(super) async fn prepare_trial<'a>(
    context: &'a WorkerContext,
    assignment: &Assignment,
    lease: &'a Lease,
    meter: &Arc<Meter>,
) -> Result<PreparedTrial<'a>, AttemptError> {
    let inputs = context.inputs_for(&lease.run, lease.sitting);
    let trial = lease.trial.clone().unwrap_or_default();

    let plan = read_plan(assignment)?;
    let (Some(arm), Some(planned)) = (plan.arm(&trial.arm), plan.scenario(&trial.scenario)) else {
        return Err(AttemptError::misconfigured("the plan lacks this trial"));
    };
    let scenario = inputs.fetch_scenario(planned).await?;
    if let Some(reason) = scenario.explain_refusal() {
        return Err(AttemptError::misconfigured(reason));
    }
    context.capabilities.check(&Requirement::of(&plan, [scenario.as_ref()]))?;
    if let Some(limits) = &context.limits {
        check_limits(limits, &context.capabilities, assignment, &plan, &scenario)?;
    }

    let earlier_work = fetch_earlier_work(&inputs, assignment, &plan, &trial).await?;
    if plan.mode == Mode::Live && !assignment.has_saved_work {
        meter.check_unspent().await?;
    }

    let image = inputs.prepare_image(&scenario, arm).await?;
    let runs_agent = earlier_work.is_none();
    let solution = scenario.definition.steps(planned.mistake.as_deref());
    let script = scenario.definition.script(planned.mistake.as_deref());
    if runs_agent && solution.is_none() && arm.manifest.uses(Placeholder::Solution) {
        return Err(no_solution_error());
    }

    let recording = match planned.recording(trial.number) {
        Some(digest) => Some(inputs.fetch_recording(digest).await?),
        None => None,
    };
    let launch = &scenario.definition.launch;
    let overlay = OverlayFiles::new(inputs.fetch_overlay(arm).await?, launch);

    let mut bundle = None;
    if runs_agent {
        bundle = inputs.prepare_bundle(arm).await?;
        if let Some(release) = arm.release() {
            let is_temporary = plan.features().contains(Features::TEMPORARY_INSTALLS);
            context.note_release_use(&release, is_temporary).await;
        }
    }

    let mut arm = arm.clone();
    arm.model = launch.model.clone().or(arm.model);

    Ok(PreparedTrial {
        context,
        inputs,
        lease,
        meter: Arc::clone(meter),
        arm,
        plan,
        scenario,
        image,
        overlay,
        solution,
        script,
        recording,
        earlier_work,
        bundle,
    })
}

/// Reads the assignment's plan. It refuses a plan that requires a feature which this release lacks,
/// or that has a field which this release does not know.
///
/// The coordinator should not assign such a plan to this worker, but the worker does not trust it.
fn read_plan(assignment: &Assignment) -> Result<Plan, AttemptError> {
    Plan::from_json(&assignment.plan_json, &Features::supported())
        .map_err(AttemptError::misconfigured)
}

/// Returns the work to grade in place of running an agent, if there is any. It is either a result
/// of the run that this run grades again, or what an earlier attempt at this trial saved.
async fn fetch_earlier_work(
    inputs: &RunInputs,
    assignment: &Assignment,
    plan: &Plan,
    trial: &canarygrid_proto::Trial,
) -> Result<Option<Tree>, AttemptError> {
    match plan.regraded.as_deref() {
        // The coordinator cuts the plan down to this trial, so at most one result is listed.
        Some([(_, digest)]) => Ok(Some(inputs.fetch_files(digest).await?)),
        Some(_) => Err(AttemptError::misconfigured("the earlier run has no result to grade again")),
        None if assignment.has_saved_work => {
            Ok(Some(inputs.fetch_saved_work(trial.clone()).await?))
        }
        None => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::{InfraError, Resources};
    use jiff::Timestamp;
    use serde_json::{Value, json};

    use super::*;

    fn build_plan() -> Plan {
        let arm = json!({
            "name": "nop",
            "manifest": canarygrid_harnesses::builtin("nop").unwrap().unwrap(),
        });
        let arms = vec![serde_json::from_value(arm).unwrap()];
        let resources = Resources::default();
        Plan::new_at(Mode::Scripted, 1, resources, arms, Vec::new(), Timestamp::UNIX_EPOCH)
    }

    fn assign(plan: &Value) -> Assignment {
        Assignment { plan_json: plan.to_string(), ..Default::default() }
    }

    #[test]
    fn a_plan_that_this_release_understands_is_accepted() {
        let plan = build_plan();

        assert_eq!(read_plan(&assign(&json!(plan))), Ok(plan));
    }

    #[test]
    fn a_plan_that_requires_an_unknown_feature_is_refused() {
        let mut plan = build_plan();
        plan.require_feature("time-travel");

        let error = read_plan(&assign(&json!(plan))).unwrap_err();

        assert_eq!(error.reason, InfraError::Misconfigured);
        assert!(error.detail.contains("time-travel"), "{error}");
    }

    #[test]
    fn a_plan_with_an_unknown_field_is_refused() {
        let mut plan = json!(build_plan());
        plan["arms"][0]["colour"] = json!("yellow");

        let error = read_plan(&assign(&plan)).unwrap_err();

        assert_eq!(error.reason, InfraError::Misconfigured);
        assert!(error.detail.contains("unknown field `colour`"), "{error}");
    }
}
