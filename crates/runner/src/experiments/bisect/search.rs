//! This module drives the search. It asks the package index for releases, surveys each release
//! that the bisection picks, and judges it by the criterion.

use canarygrid_analysis::{ProbeFinding, Tier};
use canarygrid_scenarios::Scenario;
use canarygrid_wire::{Mode, Route};

use super::bisection::{Bisection, ReleaseState};
use super::criterion::{Criterion, ReleaseDifference, ReleaseEvidence};
use super::error::BisectError;
use super::result::BisectResult;
use crate::arms::{ArmChooser, ChosenArm};
use crate::error::{Classify, ErrorKind};
use crate::events::ProgressEvent;
use crate::experiments::survey::{
    build_delegation_scenario, build_survey_scenario, find_fingerprint, run_survey,
};
use crate::probes::compare_with_stored;
use crate::scenarios::{ScenarioChoiceError, choose_scenarios};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// What the user asked the search to find.
pub struct BisectOptions {
    pub harness: String,
    /// This version is from before the change.
    pub good: String,
    /// This later version has the change.
    pub bad: String,
    /// This names the change: a part of the fingerprint, a metric, a probe, or `success`.
    pub criterion: String,
    pub model: Option<String>,
    pub route: Option<Route>,
    /// If this is empty, the survey's scenario is used.
    pub scenarios: Vec<String>,
}

/// A search that is ready to run.
pub struct BisectExperiment<'a> {
    options: BisectOptions,
    settings: &'a Settings,
    arm: ChosenArm,
    scenarios: Vec<Scenario>,
    criterion: Criterion,
}

/// What each release between the two ends is measured against.
struct SearchEnds {
    good: ReleaseEvidence,
    bad_severity: Tier,
}

impl<'a> BisectExperiment<'a> {
    /// Checks the options, and prepares the search.
    pub fn new(options: BisectOptions, settings: &'a Settings) -> Result<Self, BisectError> {
        let criterion = Criterion::parse(&options.criterion, settings)?;
        let arm = ArmChooser::new(settings, Mode::Scripted)
            .with_model(options.model.as_deref())
            .with_route(options.route)
            .choose(&options.harness)?;
        let scenarios = if !options.scenarios.is_empty() {
            choose_scenarios(&options.scenarios, settings)?
        } else if criterion.name().ends_with(".subagents") {
            vec![build_delegation_scenario().map_err(ScenarioChoiceError::from)?]
        } else {
            vec![build_survey_scenario().map_err(ScenarioChoiceError::from)?]
        };
        Ok(Self { options, settings, arm, scenarios, criterion })
    }

    /// Tries releases until the first bad one is known, or no other can be tried.
    pub async fn run(self, session: &Session) -> Result<BisectResult, BisectError> {
        let releases = session.unless_interrupted(self.arm.fetch_releases()).await??;
        let (good_position, good) = releases.find(&self.options.good).await?;
        let (bad_position, bad) = releases.find(&self.options.bad).await?;
        if good_position >= bad_position {
            return Err(BisectError::WrongOrder { good, bad });
        }
        let (ends, mut result) = self.compare_ends(session, good, bad).await?;

        let mut bisection = Bisection::new(good_position, bad_position);
        while let Some(position) = bisection.next_position() {
            let state = match session.unless_interrupted(releases.version(position)).await?? {
                // This release of the package carries no harness.
                None => ReleaseState::Skipped,
                // Two releases of a package may carry the same version of the harness.
                Some(version) if version == result.last_good => ReleaseState::Good,
                Some(version) if version == result.first_bad => ReleaseState::Bad,
                Some(version) => {
                    self.judge_version(session, &ends, version, position, &mut result).await?
                }
            };
            bisection.record(position, state);
        }

        result.exact =
            !result.skipped.iter().any(|skipped| bisection.is_undecided(skipped.position));
        Ok(result)
    }

    /// Surveys the good and the bad version, and checks that they differ.
    async fn compare_ends(
        &self,
        session: &Session,
        good: String,
        bad: String,
    ) -> Result<(SearchEnds, BisectResult), BisectError> {
        let good_evidence = self.examine_version(session, &good, &[]).await?;
        let difference = self.measure_version(session, &good_evidence, &bad).await?;
        let ends = SearchEnds { good: good_evidence, bad_severity: difference.severity };
        let result =
            BisectResult::new(&self.options.harness, self.criterion.name(), good, bad, difference);

        if ends.bad_severity == Tier::Green {
            return Err(BisectError::NoChange {
                diff_command: result.diff_command(),
                criterion: result.criterion,
                good: result.last_good,
                bad: result.first_bad,
            });
        }
        Ok((ends, result))
    }

    /// Judges one version, and records it in `result`. Only an interruption is returned as an
    /// error; after any other error the version is skipped.
    async fn judge_version(
        &self,
        session: &Session,
        ends: &SearchEnds,
        version: String,
        position: usize,
        result: &mut BisectResult,
    ) -> Result<ReleaseState, BisectError> {
        result.tried.push(version.clone());
        match self.measure_version(session, &ends.good, &version).await {
            Ok(difference) if difference.severity >= ends.bad_severity => {
                result.record_bad(version, difference);
                Ok(ReleaseState::Bad)
            }
            Ok(_smaller_difference) => {
                result.last_good = version;
                Ok(ReleaseState::Good)
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
            Err(error) => {
                let reason = error.to_string();
                result.record_skipped(version.clone(), position, &reason);
                session.events().send(ProgressEvent::SkippingVersion { version, reason });
                Ok(ReleaseState::Skipped)
            }
        }
    }

    async fn measure_version(
        &self,
        session: &Session,
        good: &ReleaseEvidence,
        version: &str,
    ) -> Result<ReleaseDifference, BisectError> {
        let evidence = self.examine_version(session, version, &good.probes).await?;
        self.criterion.find_difference(good, &evidence, &self.settings.policy())
    }

    /// Surveys one version, and runs the criterion's probe if it has one. A loss against `good_probes`
    /// is repeated. It is an error if the harness does not reach the model, so that a release which
    /// cannot start is not blamed for the loss.
    async fn examine_version(
        &self,
        session: &Session,
        version: &str,
        good_probes: &[ProbeFinding],
    ) -> Result<ReleaseEvidence, BisectError> {
        session.events().send(ProgressEvent::TryingVersion { version: version.to_owned() });
        let arm = self.arm.at_version(version);
        let [survey] =
            run_survey(session, vec![arm.clone()], &self.scenarios, self.settings).await?;
        find_fingerprint(&survey)?;

        let Criterion::Probe(name, suite) = &self.criterion else {
            return Ok(ReleaseEvidence { survey, probes: Vec::new() });
        };
        let folder = tempfile::tempdir().map_err(SessionError::Folder)?;
        let probes =
            compare_with_stored(session, self.settings, suite, good_probes, &arm, folder.path())
                .await?;
        if probes.is_empty() {
            let arm = self.options.harness.clone();
            return Err(BisectError::NoSuchProbe { probe: name.clone(), arm });
        }
        Ok(ReleaseEvidence { survey, probes })
    }
}
