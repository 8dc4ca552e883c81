//! This module estimates what a number of trials can detect, and how many trials a change takes.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use serde::Serialize;

use super::JSON_FORMAT;
use super::pool::{CalibrationError, KnownMeasures, build_pools, pooled_rows};
use super::resampling::{ComparisonSize, Resampling, SimulatedChange};
use super::simulation::{RateKind, Simulator};
use crate::{Margins, Metric, Side, Thresholds, Verdict};

/// This is a tenth of what the gate draws. The tests stay exact, and lose a little power.
pub(super) const PERMUTATIONS: usize = 999;

/// A larger suite is slow to simulate, so it is used only if the user asks for it.
const MAX_DEFAULT_SCENARIOS: usize = 30;

// These values are tried from the smallest up. That is faster than bisecting, because the simulation
// of a value that is too small ends early.
const SUITE_RISE_PERCENTS: [f64; 7] = [20.0, 25.0, 30.0, 40.0, 50.0, 75.0, 100.0];
const SCENARIO_RISE_PERCENTS: [f64; 7] = [60.0, 75.0, 100.0, 150.0, 200.0, 300.0, 500.0];
const SUCCESS_FALL_POINTS: [f64; 7] = [10.0, 15.0, 20.0, 25.0, 30.0, 40.0, 50.0];
const TRIAL_COUNTS: [u32; 11] = [3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 50];

/// These options say what a calibration should find out.
#[derive(Debug, Clone)]
pub struct CalibrationOptions {
    /// This is the size of the suite. By default it is that of the source, up to 30.
    pub scenarios: Option<usize>,
    /// The result describes each of these numbers of trials on a side.
    pub trials: Vec<u32>,
    /// A change is detected if this many percent of the comparisons call it a regression.
    pub power: f64,
    /// The result says how many trials detect this rise in tool calls, tokens or dollars, in percent.
    pub cost_rise: f64,
    /// The result says how many trials detect this fall in success, in points.
    pub success_fall: f64,
    /// This is the mean cost of one trial, in US dollars.
    pub usd_per_trial: Option<f64>,
    /// This says how many comparisons to simulate.
    pub sampling: Resampling,
}

/// A calibration says what the gate can detect on trials like those of its source.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Calibration {
    format: u32,
    /// This many trials were resampled.
    pub source_trials: usize,
    /// They come from this many pairs of an arm and a scenario.
    pub source_groups: usize,
    /// The numbers are for a suite of this many scenarios.
    pub scenarios: usize,
    /// Each rate with nothing changed comes from this many comparisons.
    pub comparisons: usize,
    /// A change counts as detected if this many percent of the comparisons block it.
    pub power: f64,
    /// There is one entry for each number of trials that was asked about.
    pub sensitivities: Vec<Sensitivity>,
    /// There is one entry for each of `sensitivities`, in the same order.
    pub least_rises: Vec<LeastRises>,
    /// There is one entry for each change that was asked about.
    pub needs: Vec<TrialsNeeded>,
}

/// This says what one number of trials can detect. Rates are in percent. Each size is the smallest
/// that is detected, or `None` if none of those that were tried is.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sensitivity {
    /// Each arm has this many trials of each scenario.
    pub trials: u32,
    /// This is how often the gate blocks with nothing changed.
    pub gate_false_alarms: f64,
    /// This is how often a tier is red with nothing changed.
    pub tier_false_alarms: f64,
    /// This is how often the gate passes with nothing changed.
    pub passes: f64,
    /// This is the same as [`LeastRises::consumption`], and is not about dollars.
    pub cost_rise: Option<f64>,
    /// This is the same as [`LeastRises::one_scenario`].
    pub scenario_cost_rise: Option<f64>,
    /// This fall in success is detected, in points.
    pub success_fall: Option<f64>,
    /// One comparison costs this many US dollars, for both arms together.
    pub usd: Option<f64>,
}

/// This holds the smallest rises, in percent, that one number of trials detects. A size is `None` if
/// none of those that were tried is detected, or if the trials lack the measure.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LeastRises {
    /// Each arm has this many trials of each scenario.
    pub trials: u32,
    /// This rise over the suite is detected in tool calls and in tokens alike.
    pub consumption: Option<f64>,
    /// This rise over the suite is detected in dollars, while the tokens stay the same.
    pub dollars: Option<f64>,
    /// This rise in all of them is detected in one scenario.
    pub one_scenario: Option<f64>,
}

/// This says how many trials it takes to detect one change.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TrialsNeeded {
    /// This is the change to detect.
    pub change: SimulatedChange,
    /// Each arm needs this many trials of each scenario. It is `None` if
    /// [`TrialsNeeded::MAX_TRIALS`] are too few.
    pub trials: Option<u32>,
    /// One comparison costs this many US dollars, for both arms together.
    pub usd: Option<f64>,
}

impl Calibration {
    /// This many unchanged comparisons are simulated unless the user says otherwise.
    pub const DEFAULT_COMPARISONS: NonZeroUsize = NonZeroUsize::new(250).expect("it is not zero");
}

impl TrialsNeeded {
    /// This is the largest number of trials that is tried.
    pub const MAX_TRIALS: u32 = TRIAL_COUNTS[TRIAL_COUNTS.len() - 1];
}

/// Estimates what the gate can detect, by resampling the sides' live trials.
pub fn calibrate(
    sides: &[Side],
    options: &CalibrationOptions,
    margins: &Margins,
    thresholds: &Thresholds,
) -> Result<Calibration, CalibrationError> {
    let pools = build_pools(sides)?;
    let source_scenarios: BTreeSet<&String> =
        pooled_rows(&pools).map(|row| &row.scenario).collect();
    let scenarios = options.scenarios.unwrap_or(source_scenarios.len().min(MAX_DEFAULT_SCENARIOS));
    let known = KnownMeasures::find(&pools);

    let mut changes = known.suite_rises(options.cost_rise);
    changes.extend(known.success_fall(options.success_fall));

    let seed = options.sampling.seed;
    let simulator = Simulator { pools: &pools, margins, permutations: PERMUTATIONS, seed };
    let calibrator = Calibrator { simulator, options, thresholds, known, scenarios };
    let least_rises: Vec<LeastRises> =
        options.trials.iter().map(|&trials| calibrator.find_least_rises(trials)).collect();
    Ok(Calibration {
        format: JSON_FORMAT,
        source_trials: pooled_rows(&pools).count(),
        source_groups: pools.len(),
        scenarios,
        comparisons: options.sampling.unchanged_comparisons(),
        power: options.power,
        sensitivities: least_rises
            .iter()
            .map(|rises| calibrator.measure_sensitivity(rises))
            .collect(),
        least_rises,
        needs: changes.into_iter().map(|change| calibrator.find_trials_needed(change)).collect(),
    })
}

/// This holds what all the estimates of one calibration share.
struct Calibrator<'a> {
    simulator: Simulator<'a>,
    options: &'a CalibrationOptions,
    thresholds: &'a Thresholds,
    known: KnownMeasures,
    scenarios: usize,
}

impl Calibrator<'_> {
    fn find_least_rises(&self, trials: u32) -> LeastRises {
        let is_detected = |change| self.detects(trials, change);
        let find_least_suite_rise = |is_wanted: fn(Metric) -> bool| {
            SUITE_RISE_PERCENTS.into_iter().find(|&percent| {
                let changes = self.known.suite_rises_in(percent, is_wanted);
                !changes.is_empty() && changes.into_iter().all(is_detected)
            })
        };

        LeastRises {
            trials,
            consumption: find_least_suite_rise(|metric| !metric.is_money()),
            dollars: find_least_suite_rise(Metric::is_money),
            one_scenario: SCENARIO_RISE_PERCENTS
                .into_iter()
                .find(|&percent| self.known.scenario_rise(percent).is_some_and(is_detected)),
        }
    }

    fn measure_sensitivity(&self, least_rises: &LeastRises) -> Sensitivity {
        let trials = least_rises.trials;
        let size = ComparisonSize::fixed(self.scenarios, trials);
        let count = self.options.sampling.unchanged_comparisons();
        let unchanged: Vec<_> =
            self.simulator.simulate_gate(size, SimulatedChange::Nothing).take(count).collect();
        let is_detected = |change| self.detects(trials, change);

        Sensitivity {
            trials,
            gate_false_alarms: RateKind::Regression.measure(&unchanged, size),
            tier_false_alarms: self.simulator.measure_tier_false_alarms(
                size,
                self.thresholds,
                count,
            ),
            passes: RateKind::Pass.measure(&unchanged, size),
            cost_rise: least_rises.consumption,
            scenario_cost_rise: least_rises.one_scenario,
            success_fall: SUCCESS_FALL_POINTS
                .into_iter()
                .find(|&points| self.known.success_fall(points).is_some_and(is_detected)),
            usd: self.estimate_usd(trials),
        }
    }

    fn find_trials_needed(&self, change: SimulatedChange) -> TrialsNeeded {
        let trials = TRIAL_COUNTS.into_iter().find(|&trials| self.detects(trials, change));
        TrialsNeeded { change, trials, usd: trials.and_then(|trials| self.estimate_usd(trials)) }
    }

    /// Returns whether the gate blocks the change often enough. It stops at the first miss too many.
    fn detects(&self, trials: u32, change: SimulatedChange) -> bool {
        let size = ComparisonSize::fixed(self.scenarios, trials);
        let count = self.options.sampling.changed_comparisons();
        let allowed_misses = (count as f64 * (100.0 - self.options.power) / 100.0) as usize;

        let results = self.simulator.simulate_gate(size, change).take(count);
        let mut misses = results.filter(|result| result.verdict != Verdict::Regression);
        misses.nth(allowed_misses).is_none()
    }

    fn estimate_usd(&self, trials: u32) -> Option<f64> {
        Some(self.options.usd_per_trial? * 2.0 * self.scenarios as f64 * f64::from(trials))
    }
}
