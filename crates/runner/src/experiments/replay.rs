//! This module compares each trial of a replay with its recording, to find where they diverged.
//! The replay itself is planned like any other run, in `planning`.

use canarygrid_analysis::{AttemptOutput, Mask, ReplayOutcome, find_divergence};
use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_scenarios::Digest;
use canarygrid_store::{Arm, PATCH, PlannedScenario, TRANSCRIPT};
use canarygrid_transcript::Trajectory;

/// What an agent did in a recorded attempt.
struct RecordedWork {
    transcript: Trajectory,
    patch: String,
}

/// Compares each finished trial with its recording. The list is empty if the run is not a replay.
pub(crate) fn compare_with_recordings(run: &Run) -> Result<Vec<ReplayOutcome>, EvidenceError> {
    let mut replays = Vec::new();
    for arm in &run.plan.arms {
        let masks = &arm.manifest.masks;
        let mask = Mask::new(masks.noise.iter().chain(&masks.decoration), None);
        for scenario in &run.plan.scenarios {
            if !scenario.recordings.is_empty() {
                replays.extend(compare_trials(run, arm, scenario, &mask)?);
            }
        }
    }
    Ok(replays)
}

fn compare_trials(
    run: &Run,
    arm: &Arm,
    scenario: &PlannedScenario,
    mask: &Mask,
) -> Result<Vec<ReplayOutcome>, EvidenceError> {
    let mut replays = Vec::new();
    for result in run.results(&arm.name, &scenario.name) {
        let (trial, evidence) = result?;
        let Some(recording) = scenario.recording(trial) else { continue };
        let patch = evidence.text(PATCH)?.unwrap_or_default();
        let recorded = read_recorded_work(run, recording)?;
        let transcript = evidence.transcript()?;

        let before = AttemptOutput { transcript: &recorded.transcript, patch: &recorded.patch };
        let after = AttemptOutput { transcript: &transcript, patch: &patch };
        replays.push(ReplayOutcome {
            arm: arm.name.clone(),
            scenario: scenario.name.clone(),
            trial,
            same_patch: recorded.patch == patch,
            divergence: find_divergence(before, after, mask),
        });
    }
    Ok(replays)
}

fn read_recorded_work(run: &Run, recording: &Digest) -> Result<RecordedWork, EvidenceError> {
    let files = run.input(recording)?;
    let transcript = serde_json::from_slice(files.file(TRANSCRIPT).unwrap_or_default());
    let transcript = transcript.map_err(|error| EvidenceError::Damaged {
        file: format!("{}/inputs/{recording}.tar: {TRANSCRIPT}", run.folder),
        problem: error.to_string(),
    })?;
    let patch = String::from_utf8_lossy(files.file(PATCH).unwrap_or_default()).into_owned();
    Ok(RecordedWork { transcript, patch })
}
