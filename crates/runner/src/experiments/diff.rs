//! This module surveys two arms and lists the differences between their fingerprints.

use canarygrid_analysis::{FingerprintChange, Side};
use canarygrid_wire::{Mode, Route};

use super::survey::{
    DELEGATION_SCENARIO, SurveyError, build_delegation_scenario, build_survey_scenario,
    find_changes, run_for_sides,
};
use crate::arms::ArmChooser;
use crate::planning::{PlanError, RunRequest};
use crate::session::Session;
use crate::settings::Settings;

/// A comparison of two arms that is ready to run.
pub struct DiffExperiment<'a> {
    request: RunRequest<'a>,
}

/// The two sides that were compared on one route, and what changed from the first to the second.
pub struct DiffResult {
    pub before: Side,
    pub after: Side,
    pub changes: Vec<FingerprintChange>,
}

impl<'a> DiffExperiment<'a> {
    /// Prepares to compare two arms. `model` and `route` apply to both.
    pub fn new(
        arms: &[String; 2],
        model: Option<&str>,
        route: Option<Route>,
        settings: &'a Settings,
    ) -> Result<Self, PlanError> {
        let chooser = ArmChooser::new(settings, Mode::Scripted).with_model(model).with_route(route);
        let arms = chooser.choose_all(arms)?;

        let mut scenarios = vec![build_survey_scenario()?];
        if arms.iter().all(|arm| arm.manifest.steps.delegate.is_some()) {
            scenarios.push(build_delegation_scenario()?);
        }
        let request = RunRequest::new(Mode::Scripted, 1, settings, arms)
            .on_both_routes(None)
            .with_scenarios(&scenarios)?;
        Ok(Self { request })
    }

    /// Surveys each arm on each route, and compares what they sent to the model. There is
    /// one result for each route, and that of the arms themselves comes first.
    pub async fn run(self, session: &Session) -> Result<Vec<DiffResult>, SurveyError> {
        let mut sides = run_for_sides(session, self.request).await?;
        // Tokens and dollars are those of the survey's own trial, which every harness can play.
        for side in &mut sides {
            side.trials.retain(|trial| trial.scenario != DELEGATION_SCENARIO);
        }

        let mut sides = sides.into_iter();
        let mut results = Vec::new();
        while let Some(before) = sides.next() {
            let after = sides.next().ok_or(SurveyError::ArmMissing)?;
            let changes = find_changes(&before, &after)?;
            results.push(DiffResult { before, after, changes });
        }
        Ok(results)
    }
}
