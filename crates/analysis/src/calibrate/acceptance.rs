//! The error rates that the gate promises, measured on any trials.

use std::num::NonZeroUsize;

use serde::Serialize;

use super::pool::{Known, Pool};
use super::simulation::{Injection, Outcome, Shape, Simulator};
use super::{CalibrationError, FORMAT, Sampling, percent_of};
use crate::gate::SHUFFLES;
use crate::{Margins, Side, Thresholds, Verdict};

const SMALL: Shape = Shape::fixed(8, 5);
const DEEP: Shape = Shape::fixed(8, 10);
const WIDE: Shape = Shape::fixed(30, 5);
const EARLY: Shape = Shape { scenarios: 30, trials: 10, stops_early: true };
/// The shapes that stand for "any" in the promises about wrong verdicts.
const SHAPES: [Shape; 5] = [Shape::fixed(8, 3), SMALL, DEEP, WIDE, EARLY];

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Acceptance {
    format: u32,
    /// Whether every promise is kept.
    pub holds: bool,
    /// For each shape with nothing changed.
    pub unchanged_comparisons: usize,
    /// For each shape and change.
    pub changed_comparisons: usize,
    pub promises: Vec<Promise>,
    /// How often the fixed tiers are red with nothing changed, for contrast.
    pub tiers: Vec<TierAlarms>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Promise {
    pub shape: Shape,
    pub change: Injection,
    pub rate: Rate,
    pub required: Requirement,
    /// In percent.
    pub measured: f64,
    pub holds: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rate {
    Regression,
    Pass,
    TrialsSaved,
}

/// In percent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Requirement {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TierAlarms {
    pub shape: Shape,
    /// In percent.
    pub false_alarms: f64,
}

impl Acceptance {
    pub const DEFAULT_COMPARISONS: NonZeroUsize = NonZeroUsize::new(1000).expect("it is not zero");
}

/// Runs the very gate that judges, with default settings since the promises are about those.
/// Promises about a measure that the trials lack are left out.
pub fn acceptance(sides: &[Side], sampling: Sampling) -> Result<Acceptance, CalibrationError> {
    let pools = Pool::all(sides)?;
    let margins = &Margins::default();
    let simulator = Simulator { pools: &pools, margins, shuffles: SHUFFLES, seed: sampling.seed };
    let (unchanged, changed) = (sampling.unchanged(), sampling.changed());

    let mut promises = Vec::new();
    for (shape, change, rates) in cases(&Known::in_any(&pools)) {
        let count = if change == Injection::Nothing { unchanged } else { changed };
        let outcomes = Vec::from_iter(simulator.outcomes(shape, change).take(count));
        promises.extend(rates.into_iter().map(|(rate, required)| {
            let measured = rate.among(&outcomes, shape);
            Promise { shape, change, rate, required, measured, holds: required.admits(measured) }
        }));
    }
    let tiers = [Shape::fixed(8, 1), Shape::fixed(8, 3), SMALL, DEEP, WIDE].map(|shape| {
        let thresholds = Thresholds::default();
        let false_alarms = percent_of(simulator.tier_alarms(shape, &thresholds).take(unchanged));
        TierAlarms { shape, false_alarms }
    });
    Ok(Acceptance {
        format: FORMAT,
        holds: promises.iter().all(|promise| promise.holds),
        unchanged_comparisons: unchanged,
        changed_comparisons: changed,
        promises,
        tiers: tiers.into(),
    })
}

type Case = (Shape, Injection, Vec<(Rate, Requirement)>);

fn cases(known: &Known) -> Vec<Case> {
    use Requirement::{AtLeast, AtMost};

    let mut cases = Vec::from(SHAPES.map(|shape| {
        let mut rates = vec![(Rate::Regression, AtMost(5.0))];
        rates.extend((shape == SMALL).then_some((Rate::Pass, AtLeast(70.0))));
        rates.extend((shape == EARLY).then_some((Rate::TrialsSaved, AtLeast(30.0))));
        (shape, Injection::Nothing, rates)
    }));
    let caught = |shape, change, rate| (shape, change, vec![(Rate::Regression, AtLeast(rate))]);
    for (shape, percent) in [(SMALL, 50.0), (WIDE, 25.0)] {
        cases.extend(known.cost_rises(percent).map(|change| caught(shape, change, 85.0)));
    }
    cases.extend(known.scenario_rise(100.0).map(|change| caught(DEEP, change, 75.0)));
    if let Some(change) = known.success_fall(20.0) {
        cases.extend(SHAPES.map(|shape| {
            let mut rates = vec![(Rate::Pass, AtMost(5.0))];
            rates.extend((shape == WIDE).then_some((Rate::Regression, AtLeast(95.0))));
            (shape, change, rates)
        }));
    }
    cases
}

impl Rate {
    /// In percent.
    pub(super) fn among(self, outcomes: &[Outcome], shape: Shape) -> f64 {
        let share = |verdict| percent_of(outcomes.iter().map(|outcome| outcome.verdict == verdict));
        match self {
            Self::Regression => share(Verdict::Regression),
            Self::Pass => share(Verdict::Pass),
            Self::TrialsSaved => {
                let saved = outcomes.iter().map(|outcome| f64::from(shape.trials - outcome.trials));
                100.0 * saved.sum::<f64>() / (f64::from(shape.trials) * outcomes.len() as f64)
            }
        }
    }
}

impl Requirement {
    fn admits(self, measured: f64) -> bool {
        match self {
            Self::AtLeast(least) => measured >= least,
            Self::AtMost(most) => measured <= most,
        }
    }
}
