//! Plans a replay of an earlier run, and finds where it diverged.

use std::path::Path;

use canarygrid_analysis::{Course, Mask, Replayed, divergence};
use canarygrid_evidence::Run;
use canarygrid_scenarios::{Digest, Scenario, Tree};
use canarygrid_store::{Arm, PATCH, RunFolder, TRANSCRIPT, WIRE_LOG};
use canarygrid_transcript::Trajectory;

use crate::exit::{Failure, Result};

/// One arm of an earlier run.
pub(crate) struct Recorded {
    pub(crate) run: Run,
    pub(crate) arm: Arm,
}

impl Recorded {
    /// Takes the run's first arm unless one is named.
    pub(crate) fn open(path: &Path, arm: Option<&str>) -> Result<Self> {
        let run = Run::open(RunFolder::at(path))?;
        let Some(arm) = run
            .plan
            .arms
            .iter()
            .find(|recorded| arm.is_none_or(|name| recorded.name == name))
            .cloned()
        else {
            let names: Vec<&str> = run.plan.arms.iter().map(|arm| arm.name.as_str()).collect();
            return Err(Failure::input(format!(
                "{} has no such arm; choose from {}",
                path.display(),
                names.join(", ")
            )));
        };
        Ok(Self { run, arm })
    }

    /// Each scenario as it was then, with its recorded attempts. `wanted` narrows them, if not empty.
    pub(crate) fn scenarios(&self, wanted: &[String]) -> Result<Vec<(Scenario, Vec<Tree>)>> {
        let mut scenarios = Vec::new();
        let is_named = |spec: &String, name: &str| Path::new(spec).ends_with(name);
        for planned in &self.run.plan.scenarios {
            if wanted.is_empty() || wanted.iter().any(|spec| is_named(spec, &planned.name)) {
                let results = self.run.results(&self.arm.name, &planned.name);
                let attempts: Vec<Tree> = results
                    .map(|result| Ok(result?.1.files(&[WIRE_LOG, TRANSCRIPT, PATCH])?))
                    .collect::<Result<_>>()?;
                if !attempts.is_empty() {
                    scenarios.push((self.run.scenario(planned)?, attempts));
                }
            }
        }
        let folder = &self.run.folder;
        match wanted
            .iter()
            .find(|spec| !scenarios.iter().any(|(scenario, _)| is_named(spec, &scenario.name)))
        {
            Some(spec) => Err(Failure::input(format!(
                "{folder} has no recording of `{spec}`; leave --scenario out to replay all that it has"
            ))),
            None if scenarios.is_empty() => {
                Err(Failure::input(format!("{folder} has no finished trial of {}", self.arm.name)))
            }
            None => Ok(scenarios),
        }
    }
}

/// How each trial of a replay compares with its recording. Empty for any other run.
pub(crate) fn replays(run: &Run) -> Result<Vec<Replayed>> {
    let mut replays = Vec::new();
    for arm in &run.plan.arms {
        let masks = &arm.manifest.masks;
        let mask = Mask::new(masks.noise.iter().chain(&masks.decoration), None);
        for scenario in run.plan.scenarios.iter().filter(|scenario| !scenario.recordings.is_empty())
        {
            for result in run.results(&arm.name, &scenario.name) {
                let (trial, evidence) = result?;
                let Some(recording) = scenario.recording(trial) else { continue };
                let patch = evidence.text(PATCH)?.unwrap_or_default();
                let sides = [recorded(run, recording)?, (evidence.transcript()?, patch)];
                let [then, now] =
                    sides.each_ref().map(|(transcript, patch)| Course { transcript, patch });
                replays.push(Replayed {
                    arm: arm.name.clone(),
                    scenario: scenario.name.clone(),
                    trial,
                    same_patch: then.patch == now.patch,
                    divergence: divergence(then, now, &mask),
                });
            }
        }
    }
    Ok(replays)
}

/// A recording's transcript and patch.
fn recorded(run: &Run, recording: &Digest) -> Result<(Trajectory, String)> {
    let files = run.input(recording)?;
    let [transcript, patch] = [TRANSCRIPT, PATCH].map(|name| files.file(name).unwrap_or_default());
    let transcript = serde_json::from_slice(transcript).map_err(|error| {
        Failure::input(format!("{}/inputs/{recording}.tar: {TRANSCRIPT}: {error}", run.folder))
    })?;
    Ok((transcript, String::from_utf8_lossy(patch).into_owned()))
}
