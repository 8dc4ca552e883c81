//! This module lists the error rates that the gate promises, and measures them on any trials.

use std::num::NonZeroUsize;

use serde::Serialize;

use super::JSON_FORMAT;
use super::pool::{CalibrationError, KnownMeasures, build_pools};
use super::resampling::{ComparisonSize, Resampling, SimulatedChange};
use super::simulation::{RateKind, Simulator};
use crate::gate::PERMUTATIONS;
use crate::{Margins, Side, Thresholds};

const ONE_TRIAL: ComparisonSize = ComparisonSize::fixed(8, 1);
const FEW_TRIALS: ComparisonSize = ComparisonSize::fixed(8, 3);
const TYPICAL: ComparisonSize = ComparisonSize::fixed(8, 5);
const MANY_TRIALS: ComparisonSize = ComparisonSize::fixed(8, 10);
const MANY_SCENARIOS: ComparisonSize = ComparisonSize::fixed(30, 5);
const STOPS_EARLY: ComparisonSize = ComparisonSize { scenarios: 30, trials: 10, stops_early: true };

/// The limits on wrong verdicts hold for any size, and are measured for these.
const GATE_SIZES: [ComparisonSize; 5] =
    [FEW_TRIALS, TYPICAL, MANY_TRIALS, MANY_SCENARIOS, STOPS_EARLY];

/// The false alarms of the tiers are measured for these sizes.
const TIER_SIZES: [ComparisonSize; 5] =
    [ONE_TRIAL, FEW_TRIALS, TYPICAL, MANY_TRIALS, MANY_SCENARIOS];

/// The false alarms of a run with many arms are measured for this many, the baseline included.
const MANY_ARMS: usize = 30;

/// Such a run holds many comparisons, so there is one for every five unchanged comparisons.
const COMPARISONS_PER_RUN_OF_MANY_ARMS: usize = 5;

const FALSE_ALARM_LIMIT: RequiredRate = RequiredRate::AtMost(5.0);

/// This says whether the gate meets its acceptance criteria on some trials.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Acceptance {
    format: u32,
    /// This is true if every criterion is met.
    pub holds: bool,
    /// This many comparisons were simulated for each size with nothing changed.
    pub unchanged_comparisons: usize,
    /// This many comparisons were simulated for each size and change.
    pub changed_comparisons: usize,
    /// These are the criteria, each with its measured rate.
    pub promises: Vec<AcceptanceCriterion>,
    /// This is the criterion for a run with many arms.
    pub many_arms: ManyArmsCriterion,
    /// These show, for contrast, how often the tiers are red with nothing changed.
    pub tiers: Vec<TierAlarms>,
}

/// This is one rate that the gate promises, with the rate that was measured.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AcceptanceCriterion {
    /// The comparisons had this size.
    pub shape: ComparisonSize,
    /// This change was applied to the candidate.
    pub change: SimulatedChange,
    /// This rate was measured.
    pub rate: RateKind,
    /// The rate must meet this limit.
    pub required: RequiredRate,
    /// This is the measured rate, in percent.
    pub measured: f64,
    /// This is true if the measured rate meets the limit.
    pub holds: bool,
}

/// This is the promise that many unchanged arms together raise no more false alarms than two.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ManyArmsCriterion {
    /// Each run had this many arms, the baseline included.
    pub arms: usize,
    /// Each comparison with the baseline had this size.
    pub shape: ComparisonSize,
    /// This many runs were simulated.
    pub runs: usize,
    /// The rate must meet this limit.
    pub required: RequiredRate,
    /// This is the percentage of the runs in which any arm was a regression.
    pub measured: f64,
    /// This is true if the measured rate meets the limit.
    pub holds: bool,
}

/// This is a limit on a rate, in percent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RequiredRate {
    /// The rate must not be lower than this.
    AtLeast(f64),
    /// The rate must not be higher than this.
    AtMost(f64),
}

/// This says how often the tiers are red with nothing changed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TierAlarms {
    /// The comparisons had this size.
    pub shape: ComparisonSize,
    /// This is the rate, in percent.
    pub false_alarms: f64,
}

/// An experiment is one series of simulated comparisons, with the limits that its rates must meet.
struct Experiment {
    size: ComparisonSize,
    change: SimulatedChange,
    limits: Vec<(RateKind, RequiredRate)>,
}

impl Acceptance {
    /// This many unchanged comparisons are simulated unless the user says otherwise.
    pub const DEFAULT_COMPARISONS: NonZeroUsize = NonZeroUsize::new(1000).expect("it is not zero");
}

impl RequiredRate {
    fn is_met_by(self, measured: f64) -> bool {
        match self {
            Self::AtLeast(minimum) => measured >= minimum,
            Self::AtMost(maximum) => measured <= maximum,
        }
    }
}

/// Measures the real gate with its default settings, because the criteria are about those.
/// Criteria about a measure that the trials lack are left out.
pub fn measure_acceptance(
    sides: &[Side],
    resampling: Resampling,
) -> Result<Acceptance, CalibrationError> {
    let pools = build_pools(sides)?;
    let margins = &Margins::default();
    let simulator =
        Simulator { pools: &pools, margins, permutations: PERMUTATIONS, seed: resampling.seed };
    let unchanged_comparisons = resampling.unchanged_comparisons();
    let changed_comparisons = resampling.changed_comparisons();

    let mut criteria = Vec::new();
    for Experiment { size, change, limits } in list_experiments(&KnownMeasures::find(&pools)) {
        let count = match change {
            SimulatedChange::Nothing => unchanged_comparisons,
            _ => changed_comparisons,
        };
        let results: Vec<_> = simulator.simulate_gate(size, change).take(count).collect();
        for (rate, required) in limits {
            let measured = rate.measure(&results, size);
            let holds = required.is_met_by(measured);
            criteria.push(AcceptanceCriterion {
                shape: size,
                change,
                rate,
                required,
                measured,
                holds,
            });
        }
    }

    let many_arms = measure_many_arms(&simulator, unchanged_comparisons);
    let thresholds = Thresholds::default();
    let tiers = TIER_SIZES.map(|size| TierAlarms {
        shape: size,
        false_alarms: simulator.measure_tier_false_alarms(size, &thresholds, unchanged_comparisons),
    });
    Ok(Acceptance {
        format: JSON_FORMAT,
        holds: many_arms.holds && criteria.iter().all(|criterion| criterion.holds),
        unchanged_comparisons,
        changed_comparisons,
        promises: criteria,
        many_arms,
        tiers: tiers.into(),
    })
}

fn measure_many_arms(simulator: &Simulator, unchanged_comparisons: usize) -> ManyArmsCriterion {
    let runs = unchanged_comparisons.div_ceil(COMPARISONS_PER_RUN_OF_MANY_ARMS);
    let measured = simulator.measure_false_alarms_among_arms(TYPICAL, MANY_ARMS, runs);
    ManyArmsCriterion {
        arms: MANY_ARMS,
        shape: TYPICAL,
        runs,
        required: FALSE_ALARM_LIMIT,
        measured,
        holds: FALSE_ALARM_LIMIT.is_met_by(measured),
    }
}

fn list_experiments(known: &KnownMeasures) -> Vec<Experiment> {
    use RequiredRate::{AtLeast, AtMost};

    let mut experiments = Vec::new();
    for size in GATE_SIZES {
        let mut limits = vec![(RateKind::Regression, FALSE_ALARM_LIMIT)];
        if size == TYPICAL {
            limits.push((RateKind::Pass, AtLeast(70.0)));
        }
        if size == STOPS_EARLY {
            limits.push((RateKind::TrialsSaved, AtLeast(30.0)));
        }
        experiments.push(Experiment { size, change: SimulatedChange::Nothing, limits });
    }

    for (size, percent) in [(TYPICAL, 50.0), (MANY_SCENARIOS, 25.0)] {
        for change in known.suite_rises(percent) {
            let limits = vec![(RateKind::Regression, AtLeast(85.0))];
            experiments.push(Experiment { size, change, limits });
        }
    }

    if let Some(change) = known.scenario_rise(100.0) {
        let limits = vec![(RateKind::Regression, AtLeast(75.0))];
        experiments.push(Experiment { size: MANY_TRIALS, change, limits });
    }

    if let Some(change) = known.success_fall(20.0) {
        for size in GATE_SIZES {
            let mut limits = vec![(RateKind::Pass, AtMost(5.0))];
            if size == MANY_SCENARIOS {
                limits.push((RateKind::Regression, AtLeast(95.0)));
            }
            experiments.push(Experiment { size, change, limits });
        }
    }
    experiments
}
