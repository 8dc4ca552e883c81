//! This module simulates comparisons. It draws both sides from the same pools, changes the candidate,
//! and lets the real gate or the real tiers judge the result.

use std::iter;

use canarygrid_wire::Mode;
use serde::Serialize;

use super::pool::{Pool, PooledTrial};
use super::resampling::{ComparisonSize, SimulatedChange};
use crate::dollar_basis::DollarBasis;
use crate::gate::{Gate, Observation, ScenarioSample, tested_metrics};
use crate::pairing::PairedScenario;
use crate::statistics::{Proportion, SplitMix64, sorted_mean};
use crate::tiers::compare_scenario;
use crate::{InterimAnalysis, Margins, Metric, Thresholds, Tier, Verdict};

/// A simulator draws runs from the pools, and judges them.
pub(super) struct Simulator<'a> {
    pub(super) pools: &'a [Pool],
    pub(super) margins: &'a Margins,
    pub(super) permutations: usize,
    pub(super) seed: u64,
}

/// This is how the gate ended one simulated comparison.
#[derive(Debug, Clone, Copy)]
pub(super) struct SimulatedResult {
    pub(super) verdict: Verdict,
    /// The verdict took this many trials of each scenario and arm.
    trials: u32,
}

/// This names a rate that is measured over many simulated comparisons.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RateKind {
    /// This is the share of the comparisons that end in a regression.
    Regression,
    /// This is the share of the comparisons that pass.
    Pass,
    /// This is the share of the trials that stopping early made unnecessary.
    TrialsSaved,
}

impl RateKind {
    /// Returns the rate in percent.
    pub(super) fn measure(self, results: &[SimulatedResult], size: ComparisonSize) -> f64 {
        let percent_with = |verdict| {
            Proportion::count(results.iter().map(|result| result.verdict == verdict)).percent()
        };
        match self {
            Self::Regression => percent_with(Verdict::Regression),
            Self::Pass => percent_with(Verdict::Pass),
            Self::TrialsSaved => {
                let saved: f64 =
                    results.iter().map(|result| f64::from(size.trials - result.trials)).sum();
                100.0 * saved / (f64::from(size.trials) * results.len() as f64)
            }
        }
    }
}

/// This is one scenario of a simulated run.
struct DrawnScenario<'a> {
    pool: &'a Pool,
    baseline: Vec<&'a PooledTrial>,
    candidate: Vec<&'a PooledTrial>,
}

impl Simulator<'_> {
    /// Returns an endless series of the gate's results. Every change is applied to the same draws.
    pub(super) fn simulate_gate(
        &self,
        size: ComparisonSize,
        change: SimulatedChange,
    ) -> impl Iterator<Item = SimulatedResult> {
        let names = name_scenarios(size);
        // A change has a generator of its own, so that it cannot alter the draws.
        let mut random = SplitMix64::new(!self.seed);

        self.draw_runs(size).map(move |run| {
            let mut samples = to_samples(&run, &names);
            apply_change(change, &mut samples, &run, &mut random);
            if size.stops_early {
                self.judge_with_interim_analyses(&samples, size.trials)
            } else {
                SimulatedResult { verdict: self.judge(samples, 1.0), trials: size.trials }
            }
        })
    }

    /// Returns the percentage of runs of unchanged arms in which any arm is called a regression from
    /// the first.
    pub(super) fn measure_false_alarms_among_arms(
        &self,
        size: ComparisonSize,
        arms: usize,
        runs: usize,
    ) -> f64 {
        let names = name_scenarios(size);
        let gate = self.build_gate(1.0, arms - 1);
        let mut random = SplitMix64::new(!self.seed);

        let alarms = self.draw_runs(size).take(runs).map(|mut run| {
            (1..arms).any(|_| {
                for drawn in &mut run {
                    drawn.candidate = draw_side(drawn.pool, size.trials, &mut random);
                }
                gate.judge_samples(to_samples(&run, &names)) == Verdict::Regression
            })
        });
        Proportion::count(alarms).percent()
    }

    /// Returns the percentage of unchanged comparisons in which a tier is red, on the gate's draws.
    pub(super) fn measure_tier_false_alarms(
        &self,
        size: ComparisonSize,
        thresholds: &Thresholds,
        comparisons: usize,
    ) -> f64 {
        let runs = self.draw_runs(size).take(comparisons);
        let alarms = runs.map(|run| run.iter().any(|drawn| drawn.is_red(thresholds)));
        Proportion::count(alarms).percent()
    }

    fn draw_runs(&self, size: ComparisonSize) -> impl Iterator<Item = Vec<DrawnScenario<'_>>> {
        let mut random = SplitMix64::new(self.seed);
        let mut pools: Vec<&Pool> = self.pools.iter().collect();

        iter::repeat_with(move || {
            // A suite that is larger than the team's repeats their scenarios.
            let chosen = random.choose(&mut pools, size.scenarios);
            let suite = chosen.iter().cycle().take(size.scenarios);
            suite.map(|pool| DrawnScenario::draw(pool, size.trials, &mut random)).collect()
        })
    }

    fn judge(&self, samples: Vec<ScenarioSample>, alpha_scale: f64) -> Verdict {
        self.build_gate(alpha_scale, 1).judge_samples(samples)
    }

    fn build_gate(&self, alpha_scale: f64, comparisons: usize) -> Gate<'_> {
        Gate { margins: self.margins, alpha_scale, comparisons, permutations: self.permutations }
    }

    fn judge_with_interim_analyses(
        &self,
        samples: &[ScenarioSample],
        max_trials: u32,
    ) -> SimulatedResult {
        for analysis in InterimAnalysis::schedule(max_trials) {
            let mut samples_so_far = samples.to_vec();
            for sample in &mut samples_so_far {
                sample.baseline.truncate(analysis.trials as usize);
                sample.candidate.truncate(analysis.trials as usize);
            }

            let verdict = self.judge(samples_so_far, analysis.alpha_scale);
            if analysis.is_final(verdict) {
                return SimulatedResult { verdict, trials: analysis.trials };
            }
        }
        SimulatedResult { verdict: Verdict::Inconclusive, trials: max_trials }
    }
}

impl<'a> DrawnScenario<'a> {
    fn draw(pool: &'a Pool, trials: u32, random: &mut SplitMix64) -> Self {
        let baseline = draw_side(pool, trials, random);
        let candidate = draw_side(pool, trials, random);
        Self { pool, baseline, candidate }
    }

    fn to_sample<'name>(&self, scenario: &'name str) -> ScenarioSample<'name> {
        ScenarioSample {
            scenario,
            baseline: self.baseline.iter().map(|trial| trial.observation).collect(),
            candidate: self.candidate.iter().map(|trial| trial.observation).collect(),
        }
    }

    fn is_red(&self, thresholds: &Thresholds) -> bool {
        let pair = PairedScenario {
            name: "",
            baseline: self.baseline.iter().map(|trial| &trial.row).collect(),
            candidate: self.candidate.iter().map(|trial| &trial.row).collect(),
        };
        compare_scenario(&pair, thresholds, Mode::Live, DollarBasis::Cached).tier == Tier::Red
    }
}

/// Draws one side's trials with replacement.
fn draw_side<'a>(pool: &'a Pool, trials: u32, random: &mut SplitMix64) -> Vec<&'a PooledTrial> {
    (0..trials).map(|_| &pool.trials[random.next_below(pool.trials.len())]).collect()
}

fn name_scenarios(size: ComparisonSize) -> Vec<String> {
    (0..size.scenarios).map(|number| number.to_string()).collect()
}

fn to_samples<'name>(run: &[DrawnScenario], names: &'name [String]) -> Vec<ScenarioSample<'name>> {
    run.iter().zip(names).map(|(drawn, name)| drawn.to_sample(name)).collect()
}

fn apply_change(
    change: SimulatedChange,
    samples: &mut [ScenarioSample],
    run: &[DrawnScenario],
    random: &mut SplitMix64,
) {
    match change {
        SimulatedChange::Nothing => {}
        SimulatedChange::SuiteCost { metric, percent } => {
            for sample in samples {
                raise_metric(&mut sample.candidate, metric, percent);
            }
        }
        SimulatedChange::ScenarioCost { percent } => {
            // The scenarios were drawn in random order, so the first is as good as any.
            if let Some(sample) = samples.first_mut() {
                for metric in tested_metrics() {
                    raise_metric(&mut sample.candidate, metric, percent);
                }
            }
        }
        SimulatedChange::SuccessFall { points } => {
            let success_rate =
                sorted_mean(run.iter().filter_map(|drawn| drawn.pool.success_rate()));
            let failure_probability = success_rate.map_or(0.0, |rate| points / 100.0 / rate);
            for trial in samples.iter_mut().flat_map(|sample| &mut sample.candidate) {
                if let Some(success) = &mut trial.success {
                    *success &= random.next_fraction() >= failure_probability;
                }
            }
        }
    }
}

fn raise_metric(trials: &mut [Observation], metric: Metric, percent: f64) {
    for logarithm in trials.iter_mut().filter_map(|trial| trial.logarithm_mut(metric)) {
        *logarithm += (percent / 100.0).ln_1p();
    }
}
