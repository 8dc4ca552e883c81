//! What a finished trial left in its run folder.

use std::fmt::Display;

use canarygrid_analysis::{Fingerprint, Mask, Prices, Side};
use canarygrid_scenarios::{Definition, Digest, Scenario, Tree};
use canarygrid_store::{
    Arm, Attempt, AttemptFolder, Plan, PlannedScenario, Resources, RunFolder, Trial, WIRE_LOG,
};
use canarygrid_wire::WireLog;

use crate::exit::{Failure, Result};
use crate::sources::read_run;

/// A run folder with its plan.
pub(crate) struct Run {
    pub(crate) folder: RunFolder,
    pub(crate) plan: Plan,
}

/// The attempt that is a trial's result.
pub(crate) struct Evidence {
    pub(crate) attempt: Attempt,
    pub(crate) folder: AttemptFolder,
}

impl Run {
    pub(crate) fn open(folder: RunFolder) -> Result<Self> {
        let no_plan =
            || Failure::input(format!("{} has no plan.json; give a run's own folder", folder));
        Ok(Self { plan: folder.plan()?.ok_or_else(no_plan)?, folder })
    }

    pub(crate) fn input(&self, digest: &Digest) -> Result<Tree> {
        let missing =
            || Failure::input(format!("{} lacks inputs/{digest}.tar; restore it", self.folder));
        Ok(Tree::unpack(&self.folder.input(digest)?.ok_or_else(missing)?)?)
    }

    pub(crate) fn scenario(&self, planned: &PlannedScenario) -> Result<Scenario> {
        Ok(Scenario::from_files(&planned.name, self.input(&planned.files)?)?)
    }

    /// The trials of one arm and scenario that have a result, each with its number.
    pub(crate) fn results(
        &self,
        arm: &str,
        scenario: &str,
    ) -> impl Iterator<Item = Result<(u32, Evidence)>> {
        (1..=self.plan.trials).filter_map(move |number| {
            let trial = Trial { arm: arm.to_owned(), scenario: scenario.to_owned(), number };
            let trial = self.folder.trial(&trial);
            let found = |attempt: Attempt| {
                (number, Evidence { folder: trial.attempt(attempt.number), attempt })
            };
            trial.result().map(|result| result.map(found)).map_err(Failure::from).transpose()
        })
    }

    /// Each arm's trials, with the fingerprint of its first result in every scenario.
    pub(crate) fn sides(&self, prices: &Prices) -> Result<Vec<Side>> {
        let mut sides = Side::group(read_run(&self.folder, prices)?);
        let Resources { cpus, memory_mb, processes } = self.plan.resources;
        for side in &mut sides {
            side.resources = Some(format!("{cpus} cpus, {memory_mb} MB, {processes} processes"));
            side.run = Some(self.plan.id.to_string());
            if self.plan.arm(&side.name).is_some_and(|arm| arm.manifest.bypasses_gateway) {
                side.labels.insert(format!(
                    "{} is live-only and transcript-only: its figures are its own report",
                    side.name
                ));
            }
            side.labels.extend(
                self.plan
                    .graders
                    .judge
                    .as_ref()
                    .map(|judge| format!("success is in part model-labelled, by {}", judge.model)),
            );
        }
        for planned in &self.plan.scenarios {
            let Scenario { definition: Definition { prompt, .. }, harbor, .. } =
                self.scenario(planned)?;
            for side in sides.iter_mut() {
                side.labels.extend(harbor.as_ref().map(|_| "Harbor tasks are graded beside whatever the agent left, which isolates less".to_owned()));
                let Some(arm) = self.plan.arm(&side.name) else { continue };
                let Some((_, evidence)) =
                    self.results(&arm.name, &planned.name).next().transpose()?
                else {
                    continue;
                };
                let fingerprint =
                    Fingerprint::take(&evidence.wire()?, &prompt, self.plan.mode, &noise_mask(arm));
                side.fingerprints
                    .extend(fingerprint.map(|fingerprint| (planned.name.clone(), fingerprint)));
            }
        }
        Ok(sides)
    }
}

fn noise_mask(arm: &Arm) -> Mask {
    Mask::new(&arm.manifest.masks.noise, arm.version.as_deref())
}

impl Evidence {
    pub(crate) fn wire(&self) -> Result<WireLog> {
        let log = self.folder.file(WIRE_LOG)?.ok_or("it is missing");
        let log = log.map_err(self.damaged(WIRE_LOG))?;
        WireLog::from_jsonl(&String::from_utf8_lossy(&log)).map_err(self.damaged(WIRE_LOG))
    }

    /// Those of the named files that the attempt has.
    pub(crate) fn files(&self, names: &[&str]) -> Result<Tree> {
        Ok(self.folder.files(|path| names.contains(&path))?)
    }

    pub(crate) fn damaged<E: Display>(&self, file: &str) -> impl Fn(E) -> Failure {
        move |error| Failure::input(format!("{}/{file}: {error}", self.folder))
    }
}
