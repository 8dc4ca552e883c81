//! This module defines the plan itself, and answers questions about its trials and inputs.

use canarygrid_clock::Clock;
use canarygrid_scenarios::Digest;
use canarygrid_wire::Mode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::parts::{Graders, PlannedScenario, Resources};
use crate::format::{FORMAT, FORMAT_WITH_FEATURES};
use crate::{Arm, Bundle, Features, Trial};

/// What a run will do, with every choice resolved.
///
/// Read a plan with [`Plan::from_json`], which checks that this release can run it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub(super) format: u32,
    #[serde(default, skip_serializing_if = "Features::is_empty")]
    features: Features,
    /// A random id that tells apart two runs with the same name.
    pub id: Uuid,
    /// When the plan was made.
    pub created_at: Timestamp,
    /// The name by which a shared coordinator knows the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The schedule that started the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// Where the model's replies come from.
    pub mode: Mode,
    /// How many times each arm attempts each scenario. This is also the number of rounds.
    pub trials: u32,
    /// The limits on each sandbox.
    pub resources: Resources,
    /// The things under test. The first is the baseline.
    pub arms: Vec<Arm>,
    /// The scenarios that every arm attempts.
    pub scenarios: Vec<PlannedScenario>,
    /// The models that completion gates ask.
    #[serde(default)]
    pub graders: Graders,
    /// The files of an earlier run's results. If this is set, they are graded again and no agent runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regraded: Option<Vec<(Trial, Digest)>>,
}

impl Plan {
    /// Creates a plan with a new id, dated by the system's clock.
    pub fn new(
        mode: Mode,
        trials: u32,
        resources: Resources,
        arms: Vec<Arm>,
        scenarios: Vec<PlannedScenario>,
    ) -> Self {
        Self::new_at(mode, trials, resources, arms, scenarios, Clock::system().now())
    }

    /// Creates a plan with a new id, dated `created_at`.
    pub fn new_at(
        mode: Mode,
        trials: u32,
        resources: Resources,
        arms: Vec<Arm>,
        scenarios: Vec<PlannedScenario>,
        created_at: Timestamp,
    ) -> Self {
        Self {
            format: FORMAT,
            features: Features::default(),
            id: Uuid::new_v4(),
            created_at,
            name: None,
            schedule: None,
            mode,
            trials,
            resources,
            arms,
            scenarios,
            graders: Graders::default(),
            regraded: None,
        }
    }

    /// Returns the features that a coordinator and a worker must have to run the plan.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// Records that only a release with the feature called `name` may run the plan.
    pub fn require_feature(&mut self, name: &str) {
        self.features.insert(name);
        self.format = self.expected_format();
    }

    /// Returns the format number that goes with the plan's features.
    pub(super) fn expected_format(&self) -> u32 {
        if self.features.is_empty() { FORMAT } else { FORMAT_WITH_FEATURES }
    }

    /// Returns every trial, one round after another.
    pub fn trials(&self) -> impl Iterator<Item = Trial> {
        (1..=self.trials).flat_map(|round| self.trials_in_round(round))
    }

    fn trials_in_round(&self, round: u32) -> impl Iterator<Item = Trial> {
        self.scenarios.iter().flat_map(move |scenario| {
            self.arms.iter().map(move |arm| Trial {
                arm: arm.name.clone(),
                scenario: scenario.name.clone(),
                number: round,
            })
        })
    }

    pub(super) fn trials_per_round(&self) -> usize {
        self.arms.len() * self.scenarios.len()
    }

    /// Returns how many trials the first `rounds` rounds have. Zero stands for all rounds.
    pub fn count_within(&self, rounds: u32) -> u32 {
        let rounds = if rounds == 0 { self.trials } else { rounds.min(self.trials) };
        rounds.saturating_mul(self.trials_per_round() as u32)
    }

    /// Returns the part of the plan that a worker needs to run `trial`.
    pub fn cut_down_to(&self, trial: &Trial) -> Self {
        let regraded = self.regraded.as_ref().map(|results| {
            results.iter().filter(|(regraded, _)| regraded == trial).cloned().collect()
        });
        Self {
            features: self.features.clone(),
            name: None,
            schedule: None,
            arms: self.arm(&trial.arm).into_iter().cloned().collect(),
            scenarios: self.scenario(&trial.scenario).into_iter().cloned().collect(),
            graders: self.graders.clone(),
            regraded,
            ..*self
        }
    }

    /// Returns the arm called `name`.
    pub fn arm(&self, name: &str) -> Option<&Arm> {
        self.arms.iter().find(|arm| arm.name == name)
    }

    /// Returns the scenario called `name`.
    pub fn scenario(&self, name: &str) -> Option<&PlannedScenario> {
        self.scenarios.iter().find(|scenario| scenario.name == name)
    }

    /// Returns the digest of every file tree that a worker may need.
    pub fn inputs(&self) -> impl Iterator<Item = &Digest> {
        let scenarios = self
            .scenarios
            .iter()
            .flat_map(|scenario| scenario.recordings.iter().chain([&scenario.files]));
        let bundles = self.arms.iter().filter_map(|arm| match &arm.bundle {
            Some(Bundle::Files(digest)) => Some(digest),
            _ => None,
        });
        let overlays = self.arms.iter().filter_map(|arm| arm.overlay.as_ref());
        let regraded = self.regraded.iter().flatten().map(|(_, files)| files);

        scenarios.chain(bundles).chain(overlays).chain(regraded)
    }
}
