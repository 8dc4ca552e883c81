//! What a number of trials can detect, and how many a given change takes.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use serde::Serialize;

use super::pool::{Known, Pool};
use super::simulation::{Injection, Shape, Simulator};
use super::{CalibrationError, FORMAT, Rate, Sampling, percent_of};
use crate::{Margins, Side, Thresholds, Verdict};

/// A tenth of the gate's. The tests stay exact, and lose a little power.
const SHUFFLES: usize = 999;
/// A larger suite is slow to simulate, and is taken only when asked for.
const MAX_DEFAULT_SCENARIOS: usize = 30;

/// The sizes that are tried, in percent or points.
const SUITE_RISES: [f64; 7] = [20.0, 25.0, 30.0, 40.0, 50.0, 75.0, 100.0];
const SCENARIO_RISES: [f64; 7] = [60.0, 75.0, 100.0, 150.0, 200.0, 300.0, 500.0];
const SUCCESS_FALLS: [f64; 7] = [10.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0];
const TRIALS: [u32; 11] = [3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50];

#[derive(Debug, Clone)]
pub struct Question {
    /// The size of the suite. By default that of the source, up to 30.
    pub scenarios: Option<usize>,
    /// The numbers of trials a side to describe.
    pub trials: Vec<u32>,
    /// A change is detected if this many percent of comparisons call it a regression.
    pub power: f64,
    /// The rise in the suite's cost, in percent, to find the trials for.
    pub cost_rise: f64,
    /// The fall in success, in points, to find the trials for.
    pub success_fall: f64,
    /// The mean cost of one trial.
    pub usd_per_trial: Option<f64>,
    pub sampling: Sampling,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Calibration {
    format: u32,
    /// How many trials were resampled.
    pub source_trials: usize,
    /// How many pairs of an arm and a scenario they come from.
    pub source_groups: usize,
    /// The size of the suite that the figures are for.
    pub scenarios: usize,
    /// Behind each rate with nothing changed.
    pub comparisons: usize,
    /// In percent.
    pub power: f64,
    pub sensitivities: Vec<Sensitivity>,
    pub needs: Vec<Need>,
}

/// Rates are in percent. A size is the least that is detected, if any of those tried is.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sensitivity {
    pub trials: u32,
    pub gate_false_alarms: f64,
    pub tier_false_alarms: f64,
    /// With nothing changed.
    pub passes: f64,
    /// In percent, for whichever of tool calls and tokens is hardest.
    pub cost_rise: Option<f64>,
    /// In percent.
    pub scenario_cost_rise: Option<f64>,
    /// In points.
    pub success_fall: Option<f64>,
    /// For one comparison, both arms included.
    pub usd: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Need {
    pub change: Injection,
    /// For each arm and scenario. `None` if [`Need::MAX_TRIALS`] are too few.
    pub trials: Option<u32>,
    /// For one comparison, both arms included.
    pub usd: Option<f64>,
}

impl Calibration {
    pub const DEFAULT_COMPARISONS: NonZeroUsize = NonZeroUsize::new(250).expect("it is not zero");
}

impl Need {
    pub const MAX_TRIALS: u32 = TRIALS[TRIALS.len() - 1];
}

pub fn calibrate(
    sides: &[Side],
    question: &Question,
    margins: &Margins,
    tiers: &Thresholds,
) -> Result<Calibration, CalibrationError> {
    let pools = Pool::all(sides)?;
    let names = pools.iter().flat_map(|pool| &pool.trials).map(|(row, _)| &row.scenario);
    let own_scenarios = BTreeSet::from_iter(names).len();
    let study = Study {
        simulator: Simulator {
            pools: &pools,
            margins,
            shuffles: SHUFFLES,
            seed: question.sampling.seed,
        },
        question,
        known: Known::in_any(&pools),
        scenarios: question.scenarios.unwrap_or(own_scenarios.min(MAX_DEFAULT_SCENARIOS)),
    };
    let wanted = study
        .known
        .cost_rises(question.cost_rise)
        .chain(study.known.success_fall(question.success_fall));
    Ok(Calibration {
        format: FORMAT,
        source_trials: pools.iter().map(|pool| pool.trials.len()).sum(),
        source_groups: pools.len(),
        scenarios: study.scenarios,
        comparisons: question.sampling.unchanged(),
        power: question.power,
        sensitivities: question
            .trials
            .iter()
            .map(|trials| study.sensitivity(*trials, tiers))
            .collect(),
        needs: wanted.map(|change| study.need(change)).collect(),
    })
}

struct Study<'a> {
    simulator: Simulator<'a>,
    question: &'a Question,
    known: Known,
    scenarios: usize,
}

impl Study<'_> {
    fn sensitivity(&self, trials: u32, tiers: &Thresholds) -> Sensitivity {
        let (shape, count) =
            (Shape::fixed(self.scenarios, trials), self.question.sampling.unchanged());
        let unchanged =
            Vec::from_iter(self.simulator.outcomes(shape, Injection::Nothing).take(count));
        Sensitivity {
            trials,
            gate_false_alarms: Rate::Regression.among(&unchanged, shape),
            tier_false_alarms: percent_of(self.simulator.tier_alarms(shape, tiers).take(count)),
            passes: Rate::Pass.among(&unchanged, shape),
            cost_rise: least(&SUITE_RISES, |percent| {
                let mut changes = self.known.cost_rises(percent).peekable();
                changes.peek().is_some() && changes.all(|change| self.detects(trials, change))
            }),
            scenario_cost_rise: least(&SCENARIO_RISES, |percent| {
                self.known.scenario_rise(percent).is_some_and(|change| self.detects(trials, change))
            }),
            success_fall: least(&SUCCESS_FALLS, |points| {
                self.known.success_fall(points).is_some_and(|change| self.detects(trials, change))
            }),
            usd: self.usd(trials),
        }
    }

    fn need(&self, change: Injection) -> Need {
        let trials = least(&TRIALS, |trials| self.detects(trials, change));
        Need { change, trials, usd: trials.and_then(|trials| self.usd(trials)) }
    }

    /// Gives up as soon as the misses rule out the power that was asked for.
    fn detects(&self, trials: u32, change: Injection) -> bool {
        let count = self.question.sampling.changed();
        let allowed = (count as f64 * (100.0 - self.question.power) / 100.0) as usize;
        let outcomes = self.simulator.outcomes(Shape::fixed(self.scenarios, trials), change);
        outcomes
            .take(count)
            .filter(|outcome| outcome.verdict != Verdict::Regression)
            .nth(allowed)
            .is_none()
    }

    fn usd(&self, trials: u32) -> Option<f64> {
        Some(self.question.usd_per_trial? * 2.0 * self.scenarios as f64 * f64::from(trials))
    }
}

/// Climbing beats bisecting here, since a rung that fails is given up on early.
fn least<T: Copy>(ladder: &[T], suffices: impl Fn(T) -> bool) -> Option<T> {
    ladder.iter().copied().find(|rung| suffices(*rung))
}
