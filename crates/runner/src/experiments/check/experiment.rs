//! This module runs the trials of a check, and collects what they show.

use std::path::Path;

use canarygrid_analysis::diff_scenarios;
use canarygrid_evidence::Run;
use canarygrid_store::RunFolder;
use canarygrid_wire::{Mode, offered_tools};
use serde_json::{Map, Value, json};

use super::findings::{check_fingerprints, check_first_trial, check_protocol, check_turns};
use super::patterns::{propose_failed_result, propose_masks};
use super::steps::{propose_steps, propose_tools};
use super::trial::{
    CheckedTrial, STEPS_SCENARIO, TURNS_SCENARIO, build_steps_scenario, build_turns_scenario,
};
use crate::arms::{ArmChooser, ArmError, ChosenArm};
use crate::doctor::{Diagnosis, DiagnosisState};
use crate::planning::{PlanError, RunRequest};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// A check of one arm that is ready to run.
pub struct CheckExperiment<'a> {
    arm: ChosenArm,
    request: RunRequest<'a>,
    settings: &'a Settings,
}

/// What a check found.
pub struct CheckResult {
    /// The checks after one that the others depend on are left out if that one failed.
    pub checks: Vec<Diagnosis>,
    /// These are fields for the manifest.
    pub proposed: Map<String, Value>,
}

impl CheckResult {
    /// Returns whether the manifest has to be changed.
    pub fn has_problem(&self) -> bool {
        self.checks.iter().any(|check| check.state == DiagnosisState::Problem)
    }
}

impl<'a> CheckExperiment<'a> {
    /// Prepares the check. The arm is planned twice, so that its two fingerprints can be compared.
    pub fn new(arm: &str, model: Option<&str>, settings: &'a Settings) -> Result<Self, PlanError> {
        let chooser = ArmChooser::new(settings, Mode::Scripted).with_model(model);
        let arms = chooser.choose_all(&[arm.to_owned(), arm.to_owned()])?;
        let arm = arms[0].clone();

        let mut scenarios = vec![build_steps_scenario()?];
        if arm.manifest.turns.resume.is_some() {
            scenarios.push(build_turns_scenario()?);
        }
        let request =
            RunRequest::new(Mode::Scripted, 1, settings, arms).with_scenarios(&scenarios)?;
        Ok(Self { arm, request, settings })
    }

    /// Runs the trials in the folder `out`, or else in a temporary one.
    pub async fn run(
        self,
        session: &Session,
        out: Option<&Path>,
    ) -> Result<CheckResult, SessionError> {
        let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
        let out = out.unwrap_or(temporary.path());
        let mut result = CheckResult { checks: Vec::new(), proposed: Map::new() };
        match session.run_experiment(self.request, out).await {
            Ok(_) | Err(SessionError::RunStopped { .. }) => {}
            Err(SessionError::Plan(PlanError::Arm(ArmError::Install(error)))) => {
                let finding = format!("{error}; change `install` or `version`").replace('\n', " ");
                result.checks.push(Diagnosis::new("installs", DiagnosisState::Problem, finding));
                return Ok(result);
            }
            Err(error) => return Err(error),
        }

        let run = Run::open(RunFolder::at(out))?;
        let version = run.plan.arms.first().and_then(|arm| arm.version.as_deref());
        let finding =
            version.map_or("it has no versions".to_owned(), |version| format!("version {version}"));
        result.checks.push(Diagnosis::new("installs", DiagnosisState::Ok, finding));

        let manifest = &self.arm.manifest;
        let Some(trial) = CheckedTrial::read(&run, STEPS_SCENARIO)? else {
            return Err(SessionError::Interrupted);
        };
        result.checks.extend(check_first_trial(manifest, &trial));
        let Some(last_call) = trial.main_calls().next_back() else { return Ok(result) };
        result.checks.push(check_turns(CheckedTrial::read(&run, TURNS_SCENARIO)?.as_ref()));

        let sides = run.sides(&self.settings.prices)?;
        let fingerprints = sides[0].fingerprints.iter();
        let pairs = fingerprints
            .filter_map(|(scenario, first)| Some((first, sides[1].fingerprints.get(scenario)?)));
        let changes = diff_scenarios(pairs);
        result.checks.push(check_fingerprints(changes.as_deref()));

        let protocol = trial.wire.calls()[last_call].model_protocol();
        if let (Some(spoken), Some(assumed)) = (protocol, run.plan.arms[0].model_protocol())
            && let Some(problem) = check_protocol(spoken, assumed)
        {
            result.checks.push(problem);
            result.proposed.insert("protocols".to_owned(), json!([spoken]));
        }

        let tools = protocol.zip(trial.wire.body(last_call));
        let tools =
            tools.map(|(protocol, body)| offered_tools(protocol, &body)).unwrap_or_default();
        let steps = propose_steps(&manifest.steps, &tools);
        let masks = propose_masks(&changes.unwrap_or_default());
        for (field, value, is_wanted) in [
            ("tools", propose_tools(&steps), manifest.tools == Default::default()),
            ("steps", steps.into(), true),
            ("failed_results", propose_failed_result(&trial).into_iter().collect(), true),
            ("masks", json!({"noise": masks}), !masks.is_empty()),
        ] {
            if is_wanted && value != json!({}) && value != json!([]) {
                result.proposed.insert(field.to_owned(), value);
            }
        }
        Ok(result)
    }
}
