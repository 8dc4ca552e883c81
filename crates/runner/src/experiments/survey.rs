//! This module runs a survey, which is one scripted trial for each arm. That is enough to take a
//! harness's fingerprint, so the `diff` and `bisect` experiments are built on it.

use canarygrid_analysis::{Fingerprint, FingerprintChange, Side, diff, diff_scenarios};
use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_scenarios::{Scenario, ScenarioError};
use canarygrid_wire::Mode;

use crate::arms::ChosenArm;
use crate::error::{Classify, ErrorKind};
use crate::planning::{PlanError, RunRequest};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// This name sorts after that of the survey's own scenario, which is therefore compared first.
pub(super) const DELEGATION_SCENARIO: &str = "survey_delegation";

/// A survey could not run, or it produced no fingerprint.
#[derive(Debug, thiserror::Error)]
pub enum SurveyError {
    #[error("{arm} did not get as far as the model: {detail}")]
    ModelNotReached { arm: String, detail: String },
    #[error("{0} sent the model no task, so it has no fingerprint")]
    NoTask(String),
    #[error("an arm went missing")]
    ArmMissing,
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for SurveyError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::ModelNotReached { .. } | Self::ArmMissing => ErrorKind::Infrastructure,
            Self::NoTask(_) => ErrorKind::BadInput,
            Self::Plan(error) => error.kind(),
            Self::Session(error) => error.kind(),
            Self::Evidence(error) => error.kind(),
        }
    }
}

/// Builds a scenario with every kind of step. It includes a command that fails, a long output and
/// an edit of a file that was never read.
pub(super) fn build_survey_scenario() -> Result<Scenario, ScenarioError> {
    let workspace = [("greeting.txt", "hello\n"), ("unread.txt", "before\n")];
    Scenario::of("survey", include_str!("survey.yaml"), &workspace)
}

/// Builds a scenario that only starts a subagent. That is no step of the survey's own scenario,
/// because a subagent may end at any time, and so change what the main conversation sends.
pub(super) fn build_delegation_scenario() -> Result<Scenario, ScenarioError> {
    Scenario::of(DELEGATION_SCENARIO, include_str!("survey_delegation.yaml"), &[])
}

/// Runs each arm once on each scenario in a temporary folder, and returns one side for each arm.
pub(super) async fn run_survey<const ARMS: usize>(
    session: &Session,
    arms: Vec<ChosenArm>,
    scenarios: &[Scenario],
    settings: &Settings,
) -> Result<[Side; ARMS], SurveyError> {
    let request = RunRequest::new(Mode::Scripted, 1, settings, arms).with_scenarios(scenarios)?;
    run_for_sides(session, request).await?.try_into().map_err(|_| SurveyError::ArmMissing)
}

/// Carries out `request` in a temporary folder, and returns one side for each arm.
pub(super) async fn run_for_sides(
    session: &Session,
    request: RunRequest<'_>,
) -> Result<Vec<Side>, SurveyError> {
    let prices = &request.settings().prices;
    let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
    let folder = session.run_experiment(request, temporary.path()).await?;
    Ok(Run::open(folder)?.sides(prices)?)
}

/// Returns the changes between two sides, over the scenarios in which both have a fingerprint.
pub(super) fn find_changes(
    before: &Side,
    after: &Side,
) -> Result<Vec<FingerprintChange>, SurveyError> {
    let [old, new] = [find_fingerprint(before)?, find_fingerprint(after)?];
    let pairs = before.fingerprints.iter();
    let pairs = pairs.filter_map(|(scenario, old)| Some((old, after.fingerprints.get(scenario)?)));
    Ok(diff_scenarios(pairs).unwrap_or_else(|| diff(old, new)))
}

/// Returns the side's fingerprint, or the reason that its harness produced none.
pub(super) fn find_fingerprint(side: &Side) -> Result<&Fingerprint, SurveyError> {
    if let Some(fingerprint) = side.fingerprints.values().next() {
        return Ok(fingerprint);
    }
    let arm = side.name.clone();
    match side.trials.iter().find_map(|trial| trial.detail.clone()) {
        Some(detail) => Err(SurveyError::ModelNotReached { arm, detail }),
        None => Err(SurveyError::NoTask(arm)),
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_analysis::Status;

    use super::*;
    use crate::test_support::{assert_bad_input, build_side};

    #[test]
    fn a_harness_that_calls_no_model_is_bad_input_and_one_that_crashed_is_not() {
        let mut side = build_side("agent", 1, Status::Failed);
        assert_bad_input(find_fingerprint(&side), "agent sent the model no task");

        side.trials[0].detail = Some("it crashed".to_owned());
        let error = find_fingerprint(&side).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Infrastructure);
        assert_eq!(error.to_string(), "agent did not get as far as the model: it crashed");
    }
}
