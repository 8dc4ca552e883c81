//! A run folder with its plan, and the sides that its arms make.

use canarygrid_analysis::{Fingerprint, Look, Mask, Prices, Side};
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, Plan, PlannedScenario, Resources, RunFolder, Trial};

use crate::Evidence;
use crate::error::{EvidenceError, Result};

const SHARED_SANDBOX: &str =
    "Harbor tasks are graded beside whatever the agent left, which isolates less";

#[derive(Debug, Clone)]
pub struct Run {
    pub folder: RunFolder,
    pub plan: Plan,
}

impl Run {
    pub fn open(folder: RunFolder) -> Result<Self> {
        let no_plan = || EvidenceError::NoPlan(folder.to_string());
        Ok(Self { plan: folder.plan()?.ok_or_else(no_plan)?, folder })
    }

    pub fn input(&self, digest: &Digest) -> Result<Tree> {
        let missing =
            || EvidenceError::MissingInput { run: self.folder.to_string(), digest: digest.clone() };
        Ok(Tree::unpack(&self.folder.input(digest)?.ok_or_else(missing)?)?)
    }

    pub fn scenario(&self, planned: &PlannedScenario) -> Result<Scenario> {
        Ok(Scenario::from_files(&planned.name, self.input(&planned.files)?)?)
    }

    /// The trials of one arm and scenario that have a result, each with its number.
    pub fn results(
        &self,
        arm: &str,
        scenario: &str,
    ) -> impl Iterator<Item = Result<(u32, Evidence)>> {
        (1..=self.plan.trials).filter_map(move |number| {
            let trial = Trial { arm: arm.to_owned(), scenario: scenario.to_owned(), number };
            let folder = self.folder.trial(&trial);
            let found = folder.result().transpose()?.map_err(EvidenceError::from);
            Some(found.map(|attempt| (number, Evidence::of(&folder, attempt))))
        })
    }

    /// A gate's run is judged as strictly as it was when the gate stopped it.
    pub fn deciding_look(&self) -> Result<Option<Look>> {
        let rounds = self.folder.stopped_after()?;
        Ok(Look::schedule(self.plan.trials).into_iter().find(|look| Some(look.trials) == rounds))
    }

    /// Each arm's trials, with the fingerprint of its first result in every scenario.
    pub fn sides(&self, prices: &Prices) -> Result<Vec<Side>> {
        let mut sides = Side::group(self.rows(prices)?);
        let Resources { cpus, memory_mb, processes } = self.plan.resources;
        for (side, arm) in sides.iter_mut().zip(&self.plan.arms) {
            side.resources = Some(format!("{cpus} cpus, {memory_mb} MB, {processes} processes"));
            side.run = Some(self.plan.id.to_string());
            side.labels.extend(self.labels(arm));
        }
        for planned in &self.plan.scenarios {
            let scenario = self.scenario(planned)?;
            for (side, arm) in sides.iter_mut().zip(&self.plan.arms) {
                side.labels.extend(scenario.harbor.is_some().then(|| SHARED_SANDBOX.to_owned()));
                if let Some(first) = self.results(&arm.name, &planned.name).next() {
                    let fingerprint = self.fingerprint_in(&first?.1, arm, &scenario)?;
                    side.fingerprints.extend(fingerprint.map(|it| (planned.name.clone(), it)));
                }
            }
        }
        Ok(sides)
    }

    /// `None` for a trial with no result, or whose harness sent the model no task.
    pub fn fingerprint(&self, trial: &Trial) -> Result<Option<Fingerprint>> {
        let planned = self.plan.arm(&trial.arm).zip(self.plan.scenario(&trial.scenario));
        let folder = self.folder.trial(trial);
        let Some(((arm, scenario), result)) = planned.zip(folder.result()?) else {
            return Ok(None);
        };
        self.fingerprint_in(&Evidence::of(&folder, result), arm, &self.scenario(scenario)?)
    }

    fn fingerprint_in(
        &self,
        evidence: &Evidence,
        arm: &Arm,
        scenario: &Scenario,
    ) -> Result<Option<Fingerprint>> {
        let prompt = &scenario.definition.prompt;
        Ok(Fingerprint::take(&evidence.wire()?, prompt, self.plan.mode, &noise_mask(arm)))
    }

    fn labels(&self, arm: &Arm) -> impl Iterator<Item = String> {
        let unmetered = arm.manifest.bypasses_gateway.then(|| {
            format!("{} is live-only and transcript-only: its figures are its own report", arm.name)
        });
        let judge = self.plan.graders.judge.as_ref();
        let judged = judge.map(|it| format!("success is in part model-labelled, by {}", it.model));
        unmetered.into_iter().chain(judged)
    }
}

pub(crate) fn noise_mask(arm: &Arm) -> Mask {
    Mask::new(&arm.manifest.masks.noise, arm.version.as_deref())
}
