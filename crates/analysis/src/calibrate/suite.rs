//! This module chooses, from a pilot run, the scenarios and the number of trials that catch a change
//! for the least money.
//!
//! Scenarios that look quiet in a few trials are partly just lucky. So every other trial is kept back
//! from the choice, and the power of the chosen suite is measured on those alone.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::JSON_FORMAT;
use super::pool::{CalibrationError, KnownMeasures, Pool, build_pools};
use super::resampling::{ComparisonSize, Resampling};
use super::sensitivity::PERMUTATIONS;
use super::simulation::{RateKind, Simulator};
use crate::gate::tested_metrics;
use crate::statistics::sorted_mean;
use crate::{Margins, Metric, Side, TrialRow};

const SUITE_SIZES: [usize; 9] = [5, 8, 12, 16, 20, 30, 45, 70, 100];
const TRIAL_COUNTS: [u32; 6] = [3, 4, 5, 7, 10, 15];
/// A scenario is too noisy if its variance is this many times that of the median scenario.
const NOISY_VARIANCE_RATIO: f64 = 16.0;

/// A suite may cost this many times as much as the least that is enough on the trials it is chosen from.
const LUCK_ALLOWANCE: f64 = 3.0;

/// This is the size of a suite, with the US dollars that one comparison costs.
type PricedSize = (ComparisonSize, f64);

/// These options say what a suite must do.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SuiteOptions {
    /// One comparison of two arms may cost this many US dollars.
    pub budget: f64,
    /// The suite must catch this rise in tool calls, in tokens or in dollars, in percent.
    pub rise: f64,
    /// It must do so in this many percent of its comparisons.
    pub power: f64,
    /// A trial of unknown cost is taken to cost this many US dollars.
    pub usd_per_trial: Option<f64>,
    /// This says how many comparisons to simulate.
    pub sampling: Resampling,
}

impl SuiteOptions {
    /// Returns the options for catching a rise of 25% four times in five.
    pub fn new(budget: f64, sampling: Resampling) -> Self {
        Self { budget, rise: 25.0, power: 80.0, usd_per_trial: None, sampling }
    }
}

/// This error says why no suite can be proposed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SuiteError {
    /// Each half of the pilot must have two trials of a scenario.
    #[error("no scenario has four scored live trials on one arm; run with --mode live --trials 4")]
    TooFewTrials,
    /// The trials have no price, or nothing else that could rise.
    #[error("the trials have no costs; give --usd-per-trial, and trials with tokens or tool calls")]
    NoCosts,
    /// No scenario is left to choose from.
    #[error(
        "no scenario of the pilot was ever solved; check them with `canarygrid scenarios check`"
    )]
    NothingSolved,
    /// Even the smallest suite costs this many US dollars.
    #[error("the smallest suite costs ${0:.2} a comparison; raise --budget")]
    OverBudget(f64),
}

/// This is the suite that a pilot run suggests.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SuiteProposal {
    format: u32,
    /// These scenarios are in the suite.
    pub scenarios: Vec<String>,
    /// Each arm needs this many trials of each.
    pub trials: u32,
    /// One comparison costs this many US dollars, for both arms together.
    pub usd: f64,
    /// The suite is for this rise, in percent.
    pub rise: f64,
    /// On the trials that it was not chosen from, the gate blocks that rise this often, in percent.
    pub power: f64,
    /// This is true if that is as often as was asked for.
    pub is_enough: bool,
    /// These scenarios tell nothing, each for this reason.
    pub left_out: BTreeMap<String, &'static str>,
}

/// This is what the choosing half of the pilot shows of one scenario.
struct PilotScenario {
    name: String,
    /// This is the variance of the logarithms, averaged over the arms and the metrics.
    variance: f64,
    usd_per_trial: f64,
}

/// Proposes a cheap suite that has the power, or else the most powerful one within the budget.
pub fn propose_suite(
    sides: &[Side],
    options: &SuiteOptions,
    margins: &Margins,
) -> Result<SuiteProposal, SuiteError> {
    let [choosing, kept_back] = [0, 1].map(|half| take_half(sides, half));
    let kept_back_pools = build_pools(&kept_back).map_err(|error| match error {
        CalibrationError::NoRepeats => SuiteError::TooFewTrials,
        CalibrationError::NothingMeasured => SuiteError::NoCosts,
    })?;
    let pools = build_pools(&choosing).map_err(|_| SuiteError::NoCosts)?;
    let (mut pools, mut left_out) = (group_by_scenario(pools), BTreeMap::new());
    let repeated = group_by_scenario(kept_back_pools);
    let trials = || sides.iter().flat_map(|side| &side.trials);
    // Success does not enter the power for a rise, so all the trials may decide this.
    let solved: BTreeSet<&String> = trials()
        .filter(|trial| trial.status.is_scored() && trial.status.success() != Some(false))
        .map(|trial| &trial.scenario)
        .collect();
    for name in trials().map(|trial| &trial.scenario) {
        let reason = match (repeated.contains_key(name), solved.contains(name)) {
            (false, _) => "it has too few trials",
            (true, false) => "it was never solved",
            (true, true) => continue,
        };
        pools.remove(name);
        left_out.insert(name.clone(), reason);
    }

    let describe = |(name, pools): (&String, &Vec<Pool>)| describe_scenario(name, pools, options);
    let scenarios = pools.iter().map(describe).collect::<Option<_>>().ok_or(SuiteError::NoCosts)?;
    let ranked = rank_scenarios(scenarios, &mut left_out);
    let measure = |half: &[Side], size: ComparisonSize| {
        measure_power(half, &ranked[..size.scenarios], size, options, margins)
    };

    let sizes = list_affordable_sizes(&ranked, options.budget)?;
    let (mut least, mut most_power) = (sizes[0], 0.0);
    for &(size, usd) in &sizes {
        let power = measure(&choosing, size);
        if power >= most_power {
            (least, most_power) = ((size, usd), power);
        }
        if power >= options.power {
            break;
        }
    }

    let (size, usd) = add_allowance_for_luck(least, &sizes);
    let power = measure(&kept_back, size);
    let mut scenarios: Vec<String> =
        ranked[..size.scenarios].iter().map(|scenario| scenario.name.clone()).collect();
    scenarios.sort();
    Ok(SuiteProposal {
        format: JSON_FORMAT,
        scenarios,
        trials: size.trials,
        usd,
        rise: options.rise,
        power,
        is_enough: power >= options.power,
        left_out,
    })
}

/// The trials that a suite is chosen from flatter it. So this returns the largest of `sizes` that
/// contains the `least` one, and costs at most a few times as much.
fn add_allowance_for_luck(least: PricedSize, sizes: &[PricedSize]) -> PricedSize {
    let (least_size, least_usd) = least;
    let is_allowed = |(size, usd): &PricedSize| {
        size.scenarios >= least_size.scenarios
            && size.trials >= least_size.trials
            && *usd <= LUCK_ALLOWANCE * least_usd
    };
    sizes.iter().copied().rfind(is_allowed).unwrap_or(least)
}

/// Returns the sides with every other scored trial of each scenario, from the one at `half` on.
fn take_half(sides: &[Side], half: usize) -> Vec<Side> {
    let mut rows = Vec::new();
    for mut trials in sides.iter().flat_map(|side| side.by_scenario().into_values()) {
        trials.retain(|trial| trial.status.is_scored());
        trials.sort_by_key(|trial| (trial.trial, &trial.trial_id));
        rows.extend(trials.into_iter().skip(half).step_by(2).cloned());
    }
    Side::group(rows)
}

fn group_by_scenario(pools: Vec<Pool>) -> BTreeMap<String, Vec<Pool>> {
    let mut groups: BTreeMap<String, Vec<Pool>> = BTreeMap::new();
    for pool in pools {
        groups.entry(pool.trials[0].row.scenario.clone()).or_default().push(pool);
    }
    groups
}

/// Returns `None` if the scenario's cost or its spread is unknown.
fn describe_scenario(name: &str, pools: &[Pool], options: &SuiteOptions) -> Option<PilotScenario> {
    let variances = pools.iter().flat_map(|pool| {
        tested_metrics().into_iter().filter_map(|metric| {
            let values =
                || pool.trials.iter().filter_map(|trial| trial.observation.logarithm(metric));
            let mean = sorted_mean(values())?;
            sorted_mean(values().map(|value| (value - mean).powi(2)))
        })
    });
    let rows = || pools.iter().flat_map(|pool| &pool.trials).map(|trial| &trial.row);
    let cost = |row: &TrialRow| row.measures.get(Metric::CostUsd);
    Some(PilotScenario {
        name: name.to_owned(),
        variance: sorted_mean(variances)?,
        usd_per_trial: sorted_mean(rows().filter_map(cost)).or(options.usd_per_trial)?,
    })
}

/// Returns the scenarios that tell most for a dollar first, and moves the noisy ones.
fn rank_scenarios(
    mut scenarios: Vec<PilotScenario>,
    left_out: &mut BTreeMap<String, &'static str>,
) -> Vec<PilotScenario> {
    scenarios.sort_by(|left, right| left.variance.total_cmp(&right.variance));
    let median = scenarios.get(scenarios.len() / 2).map_or(0.0, |middle| middle.variance);
    scenarios.retain(|scenario| {
        let is_noisy = median > 0.0 && scenario.variance > NOISY_VARIANCE_RATIO * median;
        if is_noisy {
            left_out.insert(scenario.name.clone(), "it is too noisy");
        }
        !is_noisy
    });

    // A few trials say little of a variance, so each is taken halfway to the median.
    let price = |scenario: &PilotScenario| (scenario.variance + median) * scenario.usd_per_trial;
    scenarios.sort_by(|left, right| price(left).total_cmp(&price(right)));
    scenarios
}

/// Returns each size within the budget with its cost, the cheapest first.
fn list_affordable_sizes(
    ranked: &[PilotScenario],
    budget: f64,
) -> Result<Vec<PricedSize>, SuiteError> {
    if ranked.is_empty() {
        return Err(SuiteError::NothingSolved);
    }
    let mut sizes = Vec::new();
    let counts = SUITE_SIZES.into_iter().filter(|&count| count < ranked.len());
    for count in counts.chain([ranked.len()]) {
        let usd: f64 = ranked[..count].iter().map(|scenario| 2.0 * scenario.usd_per_trial).sum();
        let with_cost = |trials| (ComparisonSize::fixed(count, trials), usd * f64::from(trials));
        sizes.extend(TRIAL_COUNTS.map(with_cost));
    }
    sizes.sort_by(|(_, left), (_, right)| left.total_cmp(right));

    let cheapest = sizes[0].1;
    sizes.retain(|(_, usd)| *usd <= budget);
    if sizes.is_empty() { Err(SuiteError::OverBudget(cheapest)) } else { Ok(sizes) }
}

/// Returns how often, in percent, the gate blocks the rise in the metric where it is hardest to see.
fn measure_power(
    half: &[Side],
    suite: &[PilotScenario],
    size: ComparisonSize,
    options: &SuiteOptions,
    margins: &Margins,
) -> f64 {
    let mut pools = build_pools(half).unwrap_or_default();
    pools.retain(|pool| suite.iter().any(|chosen| chosen.name == pool.trials[0].row.scenario));
    let seed = options.sampling.seed;
    let simulator = Simulator { pools: &pools, margins, permutations: PERMUTATIONS, seed };

    let rates = KnownMeasures::find(&pools).suite_rises(options.rise).into_iter().map(|change| {
        let count = options.sampling.changed_comparisons();
        let results: Vec<_> = simulator.simulate_gate(size, change).take(count).collect();
        RateKind::Regression.measure(&results, size)
    });
    rates.reduce(f64::min).unwrap_or(0.0)
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;

    use canarygrid_wire::Mode;

    use super::*;
    use crate::Status;

    /// Returns a pilot in which each scenario has trials of these costs. The last is never solved.
    fn build_pilot(costs: &[[f64; 4]]) -> Vec<Side> {
        let mut rows = Vec::new();
        for (index, trials) in costs.iter().enumerate() {
            let status = if index + 1 == costs.len() { Status::Failed } else { Status::Passed };
            for (number, &cost) in (1..).zip(trials) {
                let row = TrialRow::new("arm", &format!("s{index}"), number);
                let mut row = TrialRow { status, mode: Mode::Live, ..row };
                row.measures.values.insert(Metric::CostUsd, cost);
                rows.push(row);
            }
        }
        Side::group(rows)
    }

    fn propose(costs: &[[f64; 4]], budget: f64) -> Result<SuiteProposal, SuiteError> {
        let sampling = Resampling { comparisons: NonZeroUsize::new(25).unwrap(), seed: 1 };
        propose_suite(
            &build_pilot(costs),
            &SuiteOptions::new(budget, sampling),
            &Margins::default(),
        )
    }

    #[test]
    fn cheap_and_quiet_scenarios_are_chosen_and_those_that_tell_nothing_are_named() {
        let mut costs = vec![[1.0, 1.02, 1.03, 0.99]; 8];
        costs.extend([[50.0, 51.0, 51.5, 49.5], [1.0, 1.0, 9.0, 9.0], [1.0; 4]]);

        let proposal = propose(&costs, 100.0).unwrap();

        assert!(proposal.is_enough && proposal.usd <= 100.0, "{proposal:?}");
        assert!(!proposal.scenarios.contains(&"s8".to_owned()), "{proposal:?}");
        assert_eq!(proposal.left_out["s9"], "it is too noisy");
        assert_eq!(proposal.left_out["s10"], "it was never solved");
        assert!(matches!(propose(&costs, 1.0), Err(SuiteError::OverBudget(_))));
    }

    #[test]
    fn scenarios_that_are_quiet_only_where_they_were_chosen_are_not_enough() {
        let proposal = propose(&[[1.0, 0.4, 1.01, 2.5]; 9], 100.0).unwrap();

        assert!(!proposal.is_enough, "{proposal:?}");
    }
}
