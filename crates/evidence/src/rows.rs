//! A run as trial rows. Metrics are derived afresh from its transcripts.

use canarygrid_analysis::{Discarded, Prices, Status, TrialRow, extract};
use canarygrid_store::{Arm, Attempt, Outcome, PlannedScenario, Trial, TrialFolder};
use canarygrid_transcript::{ModelSpend, Trajectory};
use canarygrid_wire::Spend;

use crate::error::Result;
use crate::{Evidence, Run};

/// A planned trial, not measured yet.
#[derive(Debug)]
pub struct StoredTrial {
    pub row: TrialRow,
    /// The attempt that counts.
    pub result: Option<Evidence>,
    /// What each of the other attempts spent.
    discarded: Vec<Spend>,
}

impl Run {
    /// One for every planned trial, the first arm's first.
    pub fn rows(&self, prices: &Prices) -> Result<Vec<TrialRow>> {
        let measure = |stored: Result<StoredTrial>| {
            let stored = stored?;
            let transcript = stored.transcript()?;
            Ok(stored.measured(transcript.as_ref(), prices))
        };
        self.stored_trials()?.map(measure).collect()
    }

    /// One at a time, since a run's transcripts together may not fit in memory.
    pub fn stored_trials(&self) -> Result<impl Iterator<Item = Result<StoredTrial>>> {
        let rounds = self.folder.stopped_after()?.unwrap_or(self.plan.trials);
        Ok(self.plan.arms.iter().flat_map(move |arm| {
            self.plan.scenarios.iter().flat_map(move |scenario| {
                (1..=rounds).map(move |number| self.read_trial(arm, scenario, number))
            })
        }))
    }

    /// `None` for a trial that is not in the plan.
    pub(crate) fn stored_trial(&self, trial: &Trial) -> Result<Option<StoredTrial>> {
        let planned = self.plan.arm(&trial.arm).zip(self.plan.scenario(&trial.scenario));
        let planned = planned.filter(|_| (1..=self.plan.trials).contains(&trial.number));
        planned.map(|(arm, scenario)| self.read_trial(arm, scenario, trial.number)).transpose()
    }

    /// The trial of this run that a row stands for, however the row was regrouped since.
    pub fn trial_behind(&self, row: &TrialRow) -> Option<Trial> {
        let within = row.trial_id.as_ref()?.strip_prefix(&format!("{}/", self.plan.id.simple()))?;
        let (names, number) = within.rsplit_once('/')?;
        self.plan.arms.iter().find_map(|arm| {
            let scenario = self.plan.scenario(names.strip_prefix(&arm.name)?.strip_prefix('/')?)?;
            let (arm, scenario) = (arm.name.clone(), scenario.name.clone());
            Some(Trial { arm, scenario, number: number.parse().ok()? })
        })
    }

    fn read_trial(
        &self,
        arm: &Arm,
        scenario: &PlannedScenario,
        number: u32,
    ) -> Result<StoredTrial> {
        let trial = Trial { arm: arm.name.clone(), scenario: scenario.name.clone(), number };
        let mut row = TrialRow {
            status: Status::Pending,
            mode: self.plan.mode,
            trial_id: Some(format!("{}/{}", self.plan.id.simple(), trial.id())),
            harness: Some(arm.manifest.name.clone()),
            version: arm.version.clone(),
            model: arm.model.clone(),
            scenario_digest: Some(format!("{:.16}", scenario.files)),
            ..TrialRow::new(&arm.name, &scenario.name, number)
        };
        let folder = self.folder.trial(&trial);
        let (result, ended) = (folder.result()?, folder.ended()?);
        // With no result, the last attempt broke down or was cut off while it was stored.
        let broken = ended.last().filter(|attempt| attempt.outcome.breakdown().is_some());
        if let Some(attempt) = result.as_ref().or(broken) {
            describe(attempt, &mut row);
        }
        Ok(StoredTrial {
            row,
            discarded: TrialFolder::discarded(&ended, result.as_ref()),
            result: result.map(|attempt| Evidence::of(&folder, attempt)),
        })
    }
}

impl StoredTrial {
    pub fn transcript(&self) -> Result<Option<Trajectory>> {
        self.result.as_ref().map(Evidence::transcript).transpose()
    }

    pub(crate) fn measured(self, transcript: Option<&Trajectory>, prices: &Prices) -> TrialRow {
        let Self { mut row, discarded, .. } = self;
        if let Some(transcript) = transcript {
            row.measures = extract(transcript, prices);
            row.started_at = transcript.started_at();
        }
        if !discarded.is_empty() {
            let spend: Spend = discarded.iter().copied().sum();
            row.discarded = Discarded {
                attempts: discarded.len() as u32,
                tokens: spend.known().map(|usage| usage.input() as f64 + usage.output as f64),
                // A broken attempt may have left no transcript to name each call's model.
                cost_usd: prices.total(&[ModelSpend { model: row.model.clone(), spend }]),
            };
        }
        row
    }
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
