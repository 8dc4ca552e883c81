//! This module reads everything that is reported at the end of a run.

use std::path::PathBuf;

use canarygrid_analysis::{ProbeReading, ProbesByArm, ReplayOutcome, Side, Status};
use canarygrid_evidence::{EvidenceError, Findings, Run};
use canarygrid_store::RunFolder;

use crate::experiments::replay::compare_with_recordings;
use crate::settings::Settings;

/// The results of one run, with its first arm as the baseline for the others.
pub struct RunResults {
    pub findings: Findings,
    /// This is empty unless the run is a replay.
    pub replays: Vec<ReplayOutcome>,
    /// This is empty unless the run has probes.
    pub probes: ProbesByArm,
}

impl RunResults {
    /// Reads the run in `folder`, and judges it by the settings.
    pub fn read(folder: &RunFolder, settings: &Settings) -> Result<Self, EvidenceError> {
        let run = Run::open(folder.clone())?;
        let policy = settings.policy();
        let probes = run.probes()?;
        let findings =
            Findings::of_arms(run.sides(&settings.prices)?, &policy).with_probes(&probes, &policy);
        Ok(Self { findings, replays: compare_with_recordings(&run)?, probes })
    }

    /// Returns whether every trial and every probe has a result, whether it passed or not.
    pub fn is_complete(&self) -> bool {
        let mut findings = self.probes.values().flat_map(|arm| &arm.findings);
        count_missing_results(&self.findings.sides) == 0
            && self.probes.values().all(|arm| arm.unfinished.is_none())
            && findings.all(|finding| !finding.readings.iter().all(ProbeReading::is_lost))
    }
}

/// Counts the trials that have not run, or that ended with an infrastructure error.
pub(crate) fn count_missing_results(sides: &[Side]) -> usize {
    sides
        .iter()
        .map(|side| side.count(Status::InfrastructureError) + side.count(Status::Pending))
        .sum()
}

/// Compares every replayed trial with its recording, in those of `sources` that are run folders.
pub fn read_replays(sources: &[PathBuf]) -> Result<Vec<ReplayOutcome>, EvidenceError> {
    let mut replays = Vec::new();
    for folder in sources.iter().map(RunFolder::at).filter(RunFolder::holds_a_run) {
        replays.extend(compare_with_recordings(&Run::open(folder)?)?);
    }
    Ok(replays)
}
