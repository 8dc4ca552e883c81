//! This module surveys two arms and lists the differences between their fingerprints.

use canarygrid_analysis::{ArmSummary, FingerprintChange, diff};
use canarygrid_scenarios::Scenario;
use canarygrid_wire::Mode;

use super::survey::{SurveyError, build_survey_scenario, find_fingerprint, run_survey};
use crate::arms::{ArmChooser, ChosenArm};
use crate::planning::PlanError;
use crate::session::Session;
use crate::settings::Settings;

/// A comparison of two arms that is ready to run.
pub struct DiffExperiment<'a> {
    settings: &'a Settings,
    arms: Vec<ChosenArm>,
    scenario: Scenario,
}

/// The two arms that were compared, and what changed from the first to the second.
pub struct DiffResult {
    pub before: ArmSummary,
    pub after: ArmSummary,
    pub changes: Vec<FingerprintChange>,
}

impl<'a> DiffExperiment<'a> {
    /// Prepares to compare two arms. `model` applies to both.
    pub fn new(
        arms: &[String; 2],
        model: Option<&str>,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let arms = ArmChooser::new(settings, Mode::Scripted).with_model(model).choose_all(arms)?;
        Ok(Self { settings, arms, scenario: build_survey_scenario()? })
    }

    /// Runs one trial of each arm, and compares what they sent to the model.
    pub async fn run(self, session: &Session) -> Result<DiffResult, SurveyError> {
        let [before, after] =
            run_survey(session, self.arms, &[self.scenario], self.settings).await?;
        let changes = diff(find_fingerprint(&before)?, find_fingerprint(&after)?);
        Ok(DiffResult { before: before.summary(), after: after.summary(), changes })
    }
}
