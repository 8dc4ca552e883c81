//! What a run will do, with every choice resolved.

use std::collections::BTreeSet;
use std::fmt;

use canarygrid_scenarios::Digest;
use canarygrid_wire::Mode;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Arm, Bundle, FORMAT};

const MAX_TRIALS: u64 = 1_000_000;
/// Escaped, a name must still fit in one file name.
const MAX_NAME_BYTES: usize = 80;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    format: u32,
    pub id: Uuid,
    pub created_at: Timestamp,
    /// What a shared coordinator knows the run by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The schedule that started the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    pub mode: Mode,
    /// How many times each arm attempts each scenario.
    pub trials: u32,
    pub resources: Resources,
    /// The first is the baseline.
    pub arms: Vec<Arm>,
    pub scenarios: Vec<PlannedScenario>,
    #[serde(default)]
    pub graders: Graders,
    /// Set when no agent runs: the files of an earlier run's results, to grade again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub regraded: Option<Vec<(Trial, Digest)>>,
}

/// The models that completion gates ask.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Graders {
    /// For the fidelity gate. Its provider must have an OpenAI-compatible embeddings endpoint.
    pub embeddings: Option<Grader>,
    pub judge: Option<Grader>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grader {
    pub provider: String,
    pub model: String,
}

/// The limits on one sandbox.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resources {
    pub cpus: f64,
    /// Files in the workspace count too, as it is held in memory.
    pub memory_mb: u32,
    /// Processes and threads.
    pub processes: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedScenario {
    pub name: String,
    pub files: Digest,
    /// One of the scenario's `mistakes`, to play after its solution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mistake: Option<String>,
    /// In replay mode, the files of each recorded attempt. Trials take them in turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recordings: Vec<Digest>,
}

/// One arm attempting one scenario once.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Trial {
    pub arm: String,
    pub scenario: String,
    /// Counted from 1.
    pub number: u32,
}

impl Default for Resources {
    fn default() -> Self {
        Self { cpus: 2.0, memory_mb: 4096, processes: 1024 }
    }
}

impl Trial {
    /// Unique within its run.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.arm, self.scenario, self.number)
    }
}

impl PlannedScenario {
    pub fn recording(&self, trial: u32) -> Option<&Digest> {
        self.recordings.get((trial as usize).saturating_sub(1).checked_rem(self.recordings.len())?)
    }
}

impl Plan {
    pub fn new(
        mode: Mode,
        trials: u32,
        resources: Resources,
        arms: Vec<Arm>,
        scenarios: Vec<PlannedScenario>,
    ) -> Self {
        let (id, created_at) = (Uuid::new_v4(), Timestamp::now());
        Self {
            format: FORMAT,
            id,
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

    pub fn validate(&self) -> Result<(), String> {
        if self.format != FORMAT {
            return Err(format!("the plan has format {}; upgrade canarygrid here", self.format));
        }
        let count =
            u64::from(self.trials).saturating_mul((self.arms.len() * self.scenarios.len()) as u64);
        if !(1..=MAX_TRIALS).contains(&count) {
            return Err(format!(
                "the run would have {count} trials, and must have 1 to {MAX_TRIALS}"
            ));
        }
        let Resources { cpus, memory_mb, processes } = self.resources;
        if !(0.1..=1024.0).contains(&cpus) || memory_mb < 64 || processes < 32 {
            return Err("`resources` must allow at least 0.1 cpus, 64 memory_mb and 32 processes"
                .to_owned());
        }
        for arm in &self.arms {
            canarygrid_harnesses::validate(&arm.manifest)
                .map_err(|why| format!("{}: {why}", arm.name))?;
        }
        check_names("arm", self.arms.iter().map(|arm| &arm.name))?;
        check_names("scenario", self.scenarios.iter().map(|scenario| &scenario.name))
    }

    /// Round by round.
    pub fn trials(&self) -> impl Iterator<Item = Trial> {
        (1..=self.trials).flat_map(move |number| {
            self.scenarios.iter().flat_map(move |scenario| {
                let scenario = &scenario.name;
                let trial = move |arm: &Arm| Trial {
                    arm: arm.name.clone(),
                    scenario: scenario.clone(),
                    number,
                };
                self.arms.iter().map(trial)
            })
        })
    }

    /// How many trials the first `rounds` rounds have, or with 0, all.
    pub fn count_within(&self, rounds: u32) -> u32 {
        let rounds = if rounds == 0 { self.trials } else { rounds.min(self.trials) };
        rounds.saturating_mul((self.arms.len() * self.scenarios.len()) as u32)
    }

    /// All of the plan that one trial needs.
    pub fn cut_down_to(&self, trial: &Trial) -> Self {
        let ours = |regraded: &Vec<(Trial, Digest)>| {
            regraded.iter().filter(|(other, _)| other == trial).cloned().collect()
        };
        Self {
            arms: self.arm(&trial.arm).cloned().into_iter().collect(),
            scenarios: self.scenario(&trial.scenario).cloned().into_iter().collect(),
            name: None,
            schedule: None,
            graders: self.graders.clone(),
            regraded: self.regraded.as_ref().map(ours),
            ..*self
        }
    }

    pub fn arm(&self, name: &str) -> Option<&Arm> {
        self.arms.iter().find(|arm| arm.name == name)
    }

    pub fn scenario(&self, name: &str) -> Option<&PlannedScenario> {
        self.scenarios.iter().find(|scenario| scenario.name == name)
    }

    /// Every file tree that a worker may need.
    pub fn inputs(&self) -> impl Iterator<Item = &Digest> {
        let bundles = self.arms.iter().filter_map(|arm| match &arm.bundle {
            Some(Bundle::Files(digest)) => Some(digest),
            _ => None,
        });
        let overlays = self.arms.iter().filter_map(|arm| arm.overlay.as_ref());
        let scenarios = self
            .scenarios
            .iter()
            .flat_map(|scenario| scenario.recordings.iter().chain([&scenario.files]));
        let regraded = self.regraded.iter().flatten().map(|(_, files)| files);
        scenarios.chain(bundles).chain(overlays).chain(regraded)
    }

    /// The first way in which `other` asks for different work.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let arm_names = |plan: &Self| {
            plan.arms.iter().map(|arm| arm.name.as_str()).collect::<Vec<_>>().join(", ")
        };
        if self.mode != other.mode {
            Some(format!("its mode is {}", self.mode.name()))
        } else if self.trials != other.trials {
            Some(format!("it has --trials {}", self.trials))
        } else if self.resources != other.resources {
            Some("its resources differ".to_owned())
        } else if (&self.graders, &self.regraded) != (&other.graders, &other.regraded) {
            Some("its graders, or the results that it grades again, differ".to_owned())
        } else if arm_names(self) != arm_names(other) {
            Some(format!("its arms are {}", arm_names(self)))
        } else if let Some(arm) = self.arms.iter().find(|arm| !other.arms.contains(arm)) {
            Some(format!(
                "the manifest, program, model, provider or overlay of {} differs",
                arm.name
            ))
        } else {
            let ours = self.scenarios.iter().find(|scenario| !other.scenarios.contains(scenario));
            let theirs = other.scenarios.iter().find(|scenario| !self.scenarios.contains(scenario));
            ours.or(theirs).map(|scenario| {
                format!("the scenario {} was added, removed or edited", scenario.name)
            })
        }
    }
}

fn check_names<'a>(kind: &str, names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in names {
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(format!(
                "the {kind} name {name:?} must be 1 to {MAX_NAME_BYTES} bytes long; rename it"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("two {kind}s are named {name:?}; rename or drop one"));
        }
    }
    Ok(())
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} on {} (trial {})", self.arm, self.scenario, self.number)
    }
}
