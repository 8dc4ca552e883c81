//! A run folder as trial rows. Metrics are derived afresh from its transcripts.

use std::path::Path;

use canarygrid_analysis::{Discarded, Prices, Status, TrialRow, extract};
use canarygrid_store::{
    Attempt, AttemptFolder, Outcome, Plan, RunFolder, TRANSCRIPT, Trial, TrialFolder,
};
use canarygrid_transcript::{ModelSpend, Trajectory};
use canarygrid_wire::Spend;

use super::Recorded;
use crate::exit::{Failure, Result};

/// A planned trial, not measured yet.
pub(super) struct Stored {
    pub(super) row: TrialRow,
    /// The folder of the attempt that counts, and how long its agent ran.
    result: Option<(AttemptFolder, Option<u64>)>,
    /// What each of the other attempts spent.
    discarded: Vec<Spend>,
}

/// One row for every planned trial, the first arm's first.
pub(crate) fn read_run(folder: &RunFolder, prices: &Prices) -> Result<Vec<TrialRow>> {
    let measure = |stored: Stored| {
        let (transcript, mut row) = (stored.transcript()?, stored.row);
        if let Some(transcript) = transcript {
            row.measures = extract(&transcript, prices);
            row.started_at = transcript.started_at();
        }
        if !stored.discarded.is_empty() {
            let spend: Spend = stored.discarded.iter().copied().sum();
            row.discarded = Discarded {
                attempts: stored.discarded.len() as u32,
                tokens: spend.known().map(|usage| usage.input() as f64 + usage.output as f64),
                // A broken attempt may have left no transcript to name each call's model.
                cost_usd: prices.total(&[ModelSpend { model: row.model.clone(), spend }]),
            };
        }
        Ok(row)
    };
    stored_trials(folder)?.into_iter().map(measure).collect()
}

/// One at a time, since a run's transcripts together may not fit in memory.
pub(super) fn for_each_transcript(
    folder: &RunFolder,
    mut take: impl FnMut(Recorded) -> Result<()>,
) -> Result<()> {
    stored_trials(folder)?.into_iter().try_for_each(|stored| {
        stored.transcript()?.map_or(Ok(()), |transcript| take((stored.row, transcript)))
    })
}

impl Stored {
    pub(super) fn attempt_folder(&self) -> Option<&Path> {
        self.result.as_ref().and_then(|(folder, _)| folder.on_disk())
    }

    pub(super) fn transcript(&self) -> Result<Option<Trajectory>> {
        let Some((folder, duration_ms)) = &self.result else { return Ok(None) };
        let damaged = |error: String| Failure::input(format!("{folder}/{TRANSCRIPT}: {error}"));
        let bytes = folder.file(TRANSCRIPT)?.ok_or_else(|| damaged("it is missing".to_owned()))?;
        let mut transcript: Trajectory =
            serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        transcript.extra.duration_ms = *duration_ms;
        Ok(Some(transcript))
    }
}

pub(super) fn stored_trials(folder: &RunFolder) -> Result<Vec<Stored>> {
    let no_plan =
        || Failure::input(format!("{} has no plan.json; give a run's own folder", folder));
    let plan = folder.plan()?.ok_or_else(no_plan)?;
    let rounds = folder.stopped_after()?.unwrap_or(plan.trials);
    let mut trials = Vec::new();
    for arm in &plan.arms {
        for scenario in &plan.scenarios {
            for number in 1..=rounds {
                let trial =
                    Trial { arm: arm.name.clone(), scenario: scenario.name.clone(), number };
                let row = TrialRow {
                    harness: Some(arm.manifest.name.clone()),
                    version: arm.version.clone(),
                    model: arm.model.clone(),
                    scenario_digest: Some(format!("{:.16}", scenario.files)),
                    ..pending_row(&plan, &trial)
                };
                trials.push(read_trial(folder, &trial, row)?);
            }
        }
    }
    Ok(trials)
}

fn pending_row(plan: &Plan, trial: &Trial) -> TrialRow {
    let Trial { arm, scenario, number } = trial;
    TrialRow {
        status: Status::Pending,
        mode: plan.mode,
        trial_id: Some(format!("{}/{arm}/{scenario}/{number}", plan.id.simple())),
        ..TrialRow::new(arm, scenario, *number)
    }
}

fn read_trial(folder: &RunFolder, trial: &Trial, mut row: TrialRow) -> Result<Stored> {
    let folder = folder.trial(trial);
    let (result, ended) = (folder.result()?, folder.ended()?);
    // With no result, the last attempt can only have broken down, or been cut off while it was stored.
    let broken = ended.last().filter(|attempt| attempt.outcome.breakdown().is_some());
    if let Some(attempt) = result.as_ref().or(broken) {
        describe(attempt, &mut row);
    }
    Ok(Stored {
        row,
        discarded: TrialFolder::discarded(&ended, result.as_ref()),
        result: result.map(|it| (folder.attempt(it.number), it.duration_ms)),
    })
}

fn describe(attempt: &Attempt, row: &mut TrialRow) {
    row.status = match attempt.outcome {
        Outcome::Passed => Status::Passed,
        Outcome::Failed { .. } => Status::Failed,
        Outcome::Unsupported { .. } => Status::Unsupported,
        Outcome::InfrastructureError { .. } => Status::InfrastructureError,
    };
    row.reason = attempt.outcome.reason().map(String::from);
    row.detail = Some(attempt.outcome.detail().to_owned()).filter(|detail| !detail.is_empty());
    row.skipped_steps = attempt.skipped_steps.iter().map(|step| step.kind.clone()).collect();
}
