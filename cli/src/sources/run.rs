//! A run folder as trial rows. Metrics are derived afresh from its transcripts.

use canarygrid_analysis::{Metric, Status, TrialRow, extract};
use canarygrid_store::{Outcome, Plan, RunFolder, TRANSCRIPT, Trial};
use canarygrid_transcript::Trajectory;

use crate::exit::{Failure, Result};

/// One row for every planned trial, the first arm's first.
pub(crate) fn read_run(folder: &RunFolder) -> Result<Vec<TrialRow>> {
    let no_plan = || {
        Failure::input(format!(
            "{} has no plan.json; give a run's own folder",
            folder.path().display()
        ))
    };
    let plan = folder.plan()?.ok_or_else(no_plan)?;
    let mut rows = Vec::new();
    for arm in &plan.arms {
        for scenario in &plan.scenarios {
            for number in 1..=plan.trials {
                let trial =
                    Trial { arm: arm.name.clone(), scenario: scenario.name.clone(), number };
                rows.push(TrialRow {
                    harness: Some(arm.manifest.name.clone()),
                    version: arm.version.clone(),
                    model: arm.model.clone(),
                    scenario_digest: Some(format!("{:.16}", scenario.files)),
                    ..read_trial(folder, &plan, &trial)?
                });
            }
        }
    }
    Ok(rows)
}

fn read_trial(folder: &RunFolder, plan: &Plan, trial: &Trial) -> Result<TrialRow> {
    let mut row = TrialRow {
        status: Status::Pending,
        mode: plan.mode,
        trial_id: Some(format!(
            "{}/{}/{}/{}",
            plan.id.simple(),
            trial.arm,
            trial.scenario,
            trial.number
        )),
        ..TrialRow::new(&trial.arm, &trial.scenario, trial.number)
    };
    let attempt = match folder.result(trial)? {
        Some(result) => result,
        // With no result, the last attempt can only have broken down, or been cut off while it was stored.
        None => match folder
            .attempts(trial)?
            .pop()
            .filter(|attempt| attempt.outcome.breakdown().is_some())
        {
            Some(attempt) => attempt,
            None => return Ok(row),
        },
    };
    row.status = match attempt.outcome {
        Outcome::Passed => Status::Passed,
        Outcome::Failed { .. } => Status::Failed,
        Outcome::Unsupported { .. } => Status::Unsupported,
        Outcome::InfrastructureError { .. } => Status::InfrastructureError,
    };
    row.reason = attempt.outcome.reason().map(String::from);
    row.detail = Some(attempt.outcome.detail().to_owned()).filter(|detail| !detail.is_empty());
    row.skipped_steps = attempt.skipped_steps.into_iter().map(|step| step.kind).collect();
    if row.status != Status::InfrastructureError {
        let path = folder.attempt_path(trial, attempt.number).join(TRANSCRIPT);
        let damaged = |problem: &dyn std::fmt::Display| {
            Failure::input(format!("{}: {problem}", path.display()))
        };
        let bytes = std::fs::read(&path).map_err(|error| damaged(&error))?;
        row.measures = extract(
            &serde_json::from_slice::<Trajectory>(&bytes).map_err(|error| damaged(&error))?,
        );
        row.measures
            .values
            .extend(attempt.duration_ms.map(|duration| (Metric::DurationMs, duration as f64)));
    }
    Ok(row)
}
