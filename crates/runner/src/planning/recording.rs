//! This module reads the recorded attempts of an earlier run, so that a new run can replay them.

use std::path::Path;

use canarygrid_evidence::Run;
use canarygrid_scenarios::{Scenario, Tree};
use canarygrid_store::{Arm, PATCH, RunFolder, TRANSCRIPT, WIRE_LOG};

use super::error::PlanError;

/// A replay serves the replies in the wire log, and is compared with the transcript and the patch.
const RECORDED_FILES: [&str; 3] = [WIRE_LOG, TRANSCRIPT, PATCH];

/// One arm of an earlier run.
pub(super) struct RecordedArm {
    pub(super) run: Run,
    pub(super) arm: Arm,
}

/// A scenario as it was in the earlier run, with the files of each trial that has a result.
pub(super) struct RecordedScenario {
    pub(super) scenario: Scenario,
    pub(super) attempts: Vec<Tree>,
}

impl RecordedArm {
    /// Opens the arm called `name` in the run at `path`, or else the run's first arm.
    pub(super) fn open(path: &Path, name: Option<&str>) -> Result<Self, PlanError> {
        let run = Run::open(RunFolder::at(path))?;
        let arm = match name {
            Some(name) => run.plan.arm(name),
            None => run.plan.arms.first(),
        };
        let Some(arm) = arm.cloned() else {
            let known = run.plan.arms.iter().map(|arm| arm.name.clone()).collect();
            return Err(PlanError::ArmNotRecorded { recording: path.to_owned(), known });
        };
        Ok(Self { run, arm })
    }

    /// Reads the scenarios in `wanted`, or every scenario that has a result if `wanted` is empty.
    pub(super) fn read_scenarios(
        &self,
        wanted: &[String],
    ) -> Result<Vec<RecordedScenario>, PlanError> {
        let mut found = Vec::new();
        for planned in &self.run.plan.scenarios {
            if !wanted.is_empty() && !wanted.iter().any(|text| refers_to(text, &planned.name)) {
                continue;
            }
            let attempts = self.read_attempts(&planned.name)?;
            if !attempts.is_empty() {
                found.push(RecordedScenario { scenario: self.run.scenario(planned)?, attempts });
            }
        }

        let recording = self.run.folder.to_string();
        for text in wanted {
            if !found.iter().any(|recorded| refers_to(text, &recorded.scenario.name)) {
                return Err(PlanError::ScenarioNotRecorded { recording, scenario: text.clone() });
            }
        }
        if found.is_empty() {
            return Err(PlanError::NothingRecorded { recording, arm: self.arm.name.clone() });
        }
        Ok(found)
    }

    fn read_attempts(&self, scenario: &str) -> Result<Vec<Tree>, PlanError> {
        let mut attempts = Vec::new();
        for result in self.run.results(&self.arm.name, scenario) {
            let (_trial, evidence) = result?;
            attempts.push(evidence.files(&RECORDED_FILES)?);
        }
        Ok(attempts)
    }
}

/// Returns whether `text` is the scenario's name, or a path that ends with it.
fn refers_to(text: &str, scenario: &str) -> bool {
    Path::new(text).ends_with(scenario)
}
