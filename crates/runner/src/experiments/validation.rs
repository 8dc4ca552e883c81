//! This module tests scenarios themselves. In a sound scenario the reference solution passes, and
//! doing nothing fails, as does each mistake that the scenario lists.

use canarygrid_analysis::{Prices, Status, TrialRow};
use canarygrid_evidence::{EvidenceError, Run};
use canarygrid_scenarios::Scenario;
use canarygrid_store::Failure;
use canarygrid_wire::Mode;
use canarygrid_worker::BROKEN_CHECK;

use crate::arms::ArmChooser;
use crate::error::{Classify, ErrorKind};
use crate::planning::{PlanError, RunRequest};
use crate::session::{Session, SessionError};
use crate::settings::Settings;

/// This built-in harness does nothing.
const NOP: &str = "nop";
/// This built-in harness plays a scenario's reference solution.
const ORACLE: &str = "oracle";

/// The scenarios could not be tested.
#[derive(Debug, thiserror::Error)]
pub enum ValidationError {
    #[error("{scenario}: {detail}")]
    TrialNotScored { scenario: String, detail: String },
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for ValidationError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::TrialNotScored { .. } => ErrorKind::Infrastructure,
            Self::Session(error) => error.kind(),
            Self::Evidence(error) => error.kind(),
        }
    }
}

/// A way in which a scenario is not sound.
#[derive(Debug, PartialEq, Eq)]
pub enum ScenarioFault {
    SolutionFails { detail: String },
    DoingNothingPasses,
    MistakePasses { mistake: String },
    MistakeCannotBePlayed { mistake: String, detail: String },
}

/// A test of some scenarios that is ready to run.
pub struct ValidationExperiment<'a> {
    scenarios: &'a [Scenario],
    nop_request: RunRequest<'a>,
    oracle_request: RunRequest<'a>,
}

impl<'a> ValidationExperiment<'a> {
    /// Prepares to test `scenarios`. Each mistake is planned as a scenario of its own.
    pub fn new(scenarios: &'a [Scenario], settings: &'a Settings) -> Result<Self, PlanError> {
        let nop_request = build_request(NOP, scenarios, settings)?;
        let mut oracle_request = build_request(ORACLE, scenarios, settings)?;
        for scenario in scenarios {
            for (index, mistake) in scenario.definition.mistakes.keys().enumerate() {
                let planned = oracle_request.add_scenario(scenario)?;
                planned.name = name_mistake_scenario(scenario, index);
                planned.mistake = Some(mistake.clone());
            }
        }
        Ok(Self { scenarios, nop_request, oracle_request })
    }

    /// Runs the trials, and returns the faults of each scenario, in the order of the scenarios.
    pub async fn run(self, session: &Session) -> Result<Vec<Vec<ScenarioFault>>, ValidationError> {
        let temporary = tempfile::tempdir().map_err(SessionError::Folder)?;
        let mut trials = Vec::new();
        for (name, request) in [(NOP, self.nop_request), (ORACLE, self.oracle_request)] {
            let folder = session.run_experiment(request, &temporary.path().join(name)).await?;
            trials.extend(Run::open(folder)?.rows(&Prices::default())?);
        }

        // A check that cannot start is a finding about the scenario, and is reported as one.
        let says_nothing = |trial: &&TrialRow| {
            !trial.status.is_scored() && !detail_of(trial).starts_with(BROKEN_CHECK)
        };
        if let Some(trial) = trials.iter().find(says_nothing) {
            let scenario = trial.scenario.clone();
            return Err(ValidationError::TrialNotScored { scenario, detail: detail_of(trial) });
        }
        Ok(self.scenarios.iter().map(|scenario| find_faults(scenario, &trials)).collect())
    }
}

fn build_request<'a>(
    harness: &str,
    scenarios: &[Scenario],
    settings: &'a Settings,
) -> Result<RunRequest<'a>, PlanError> {
    // The default settings are used here, because the user's may list an arm of the same name.
    let arm = ArmChooser::new(&Settings::default(), Mode::Scripted).choose(harness)?;
    RunRequest::new(Mode::Scripted, 1, settings, vec![arm]).with_scenarios(scenarios)
}

fn name_mistake_scenario(scenario: &Scenario, index: usize) -> String {
    format!("{}, mistake {}", scenario.name, index + 1)
}

fn find_faults(scenario: &Scenario, trials: &[TrialRow]) -> Vec<ScenarioFault> {
    let mut faults = Vec::new();
    if let Some(trial) = find_trial(trials, ORACLE, &scenario.name)
        && trial.status != Status::Passed
    {
        faults.push(ScenarioFault::SolutionFails { detail: detail_of(trial) });
    }
    if find_trial(trials, NOP, &scenario.name).is_some_and(|trial| trial.status == Status::Passed) {
        faults.push(ScenarioFault::DoingNothingPasses);
    }

    for (index, mistake) in scenario.definition.mistakes.keys().cloned().enumerate() {
        let Some(trial) = find_trial(trials, ORACLE, &name_mistake_scenario(scenario, index))
        else {
            continue;
        };
        if trial.status == Status::Passed {
            faults.push(ScenarioFault::MistakePasses { mistake });
        } else if trial.reason.as_deref() == Some(Failure::AgentCrashed.name()) {
            faults.push(ScenarioFault::MistakeCannotBePlayed { mistake, detail: detail_of(trial) });
        }
    }
    faults
}

fn find_trial<'a>(trials: &'a [TrialRow], arm: &str, scenario: &str) -> Option<&'a TrialRow> {
    trials.iter().find(|trial| trial.arm == arm && trial.scenario == scenario)
}

fn detail_of(trial: &TrialRow) -> String {
    trial.detail.clone().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scenario_with_a_mistake() -> Scenario {
        let definition = "{prompt: Say done., success: 'true', solution: [{say: Done.}], \
                          mistakes: {slip: [{shell: 'true'}]}}";
        Scenario::of("task", definition, &[]).unwrap()
    }

    fn trials(solution: Status, nothing: Status, mistake: Status) -> [TrialRow; 3] {
        [
            TrialRow { status: solution, ..TrialRow::new(ORACLE, "task", 1) },
            TrialRow { status: nothing, ..TrialRow::new(NOP, "task", 1) },
            TrialRow { status: mistake, ..TrialRow::new(ORACLE, "task, mistake 1", 1) },
        ]
    }

    #[test]
    fn a_scenario_is_sound_if_only_its_solution_passes() {
        let trials = trials(Status::Passed, Status::Failed, Status::Failed);
        assert_eq!(find_faults(&scenario_with_a_mistake(), &trials), []);
    }

    #[test]
    fn every_wrong_outcome_is_a_fault() {
        let trials = trials(Status::Failed, Status::Passed, Status::Passed);
        assert_eq!(
            find_faults(&scenario_with_a_mistake(), &trials),
            [
                ScenarioFault::SolutionFails { detail: String::new() },
                ScenarioFault::DoingNothingPasses,
                ScenarioFault::MistakePasses { mistake: "slip".to_owned() },
            ]
        );
    }

    #[test]
    fn a_mistake_that_crashes_has_not_tested_the_check() {
        let mut trials = trials(Status::Passed, Status::Failed, Status::Failed);
        trials[2].reason = Some(Failure::AgentCrashed.name().to_owned());

        let faults = find_faults(&scenario_with_a_mistake(), &trials);
        assert!(matches!(faults[..], [ScenarioFault::MistakeCannotBePlayed { .. }]), "{faults:?}");
    }
}
