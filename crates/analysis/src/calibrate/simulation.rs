//! Imaginary comparisons: both arms are drawn from the same trials, and one is then changed.

use canarygrid_wire::Mode;
use serde::Serialize;

use super::pool::Pool;
use crate::gate::{COSTS, Gate, Observation, Sample};
use crate::metric::mean;
use crate::random::Random;
use crate::{Look, Margins, Metric, Thresholds, Tier, TrialRow, Verdict};

/// The size of a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Shape {
    pub scenarios: usize,
    /// For each arm and scenario.
    pub trials: u32,
    /// Whether `trials` is only the most that are run.
    pub stops_early: bool,
}

/// What is done to the candidate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind")]
pub enum Injection {
    Nothing,
    /// One metric rises in every scenario.
    SuiteCost {
        metric: Metric,
        percent: f64,
    },
    /// Tool calls and tokens all rise in one scenario, as when an agent takes a longer way.
    ScenarioCost {
        percent: f64,
    },
    SuccessFall {
        points: f64,
    },
}

pub(super) struct Simulator<'a> {
    pub(super) pools: &'a [Pool],
    pub(super) margins: &'a Margins,
    pub(super) shuffles: usize,
    pub(super) seed: u64,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    /// The trials for each arm and scenario that it took.
    pub(super) trials: u32,
}

/// One scenario of an imaginary run.
struct Draw<'a> {
    pool: &'a Pool,
    sides: [Vec<&'a (TrialRow, Observation)>; 2],
}

impl Shape {
    pub const fn fixed(scenarios: usize, trials: u32) -> Self {
        Self { scenarios, trials, stops_early: false }
    }
}

impl Simulator<'_> {
    /// The gate's outcomes, without end. Every injection meets the same draws.
    pub(super) fn outcomes(
        &self,
        shape: Shape,
        change: Injection,
    ) -> impl Iterator<Item = Outcome> {
        let names: Vec<String> = (0..shape.scenarios).map(|number| number.to_string()).collect();
        let mut failures = Random::seeded(!self.seed);
        self.runs(shape).map(move |run| {
            let samples = names.iter().zip(&run).map(|(scenario, draw)| Sample {
                scenario,
                sides: draw.sides.each_ref().map(|side| side.iter().map(|trial| trial.1).collect()),
            });
            let mut samples = Vec::from_iter(samples);
            inject(change, &mut samples, &run, &mut failures);
            self.judge(samples, shape)
        })
    }

    /// Whether the fixed tiers are red with nothing changed, on the gate's draws.
    pub(super) fn tier_alarms(
        &self,
        shape: Shape,
        tiers: &Thresholds,
    ) -> impl Iterator<Item = bool> {
        let is_red = |draw: &Draw| {
            let rows =
                draw.sides.each_ref().map(|side| Vec::from_iter(side.iter().map(|trial| &trial.0)));
            let sides = rows.each_ref().map(Vec::as_slice);
            tiers.scenario("", sides, Mode::Live).tier == Tier::Red
        };
        self.runs(shape).map(move |run| run.iter().any(is_red))
    }

    fn runs(&self, shape: Shape) -> impl Iterator<Item = Vec<Draw<'_>>> {
        let mut random = Random::seeded(self.seed);
        let mut pools = Vec::from_iter(self.pools);
        std::iter::repeat_with(move || {
            // A suite larger than the team's repeats their scenarios.
            let suite = random.choose(&mut pools, shape.scenarios).iter().cycle();
            let draws = suite.take(shape.scenarios).map(|&pool| {
                let mut trial = || &pool.trials[random.below(pool.trials.len())];
                Draw { pool, sides: [(); 2].map(|()| (0..shape.trials).map(|_| trial()).collect()) }
            });
            draws.collect()
        })
    }

    fn judge(&self, samples: Vec<Sample>, shape: Shape) -> Outcome {
        let verdict = |samples, alpha_scale| {
            Gate { margins: self.margins, alpha_scale, shuffles: self.shuffles }
                .judge(samples)
                .verdict
        };
        if !shape.stops_early {
            return Outcome { verdict: verdict(samples, 1.0), trials: shape.trials };
        }
        let stop = Look::schedule(shape.trials).into_iter().find_map(|look| {
            let mut so_far = samples.clone();
            for side in so_far.iter_mut().flat_map(|sample| &mut sample.sides) {
                side.truncate(look.trials as usize);
            }
            let verdict = verdict(so_far, look.alpha_scale);
            look.is_final(verdict).then_some(Outcome { verdict, trials: look.trials })
        });
        stop.unwrap_or(Outcome { verdict: Verdict::Inconclusive, trials: shape.trials })
    }
}

fn inject(change: Injection, samples: &mut [Sample], run: &[Draw], random: &mut Random) {
    let candidates = samples.iter_mut().map(|sample| &mut sample.sides[1]);
    match change {
        Injection::Nothing => {}
        Injection::SuiteCost { metric, percent } => {
            candidates.flatten().for_each(|trial| raise(trial, &[metric], percent));
        }
        // The scenarios were drawn in random order, so the first is as good as any.
        Injection::ScenarioCost { percent } => {
            candidates.take(1).flatten().for_each(|trial| raise(trial, &COSTS, percent));
        }
        Injection::SuccessFall { points } => {
            let rate = mean(run.iter().filter_map(|draw| draw.pool.success_rate()));
            let chance = rate.map_or(0.0, |rate| points / 100.0 / rate);
            for success in candidates.flatten().filter_map(|trial| trial.success.as_mut()) {
                *success &= random.fraction() >= chance;
            }
        }
    }
}

fn raise(trial: &mut Observation, metrics: &[Metric], percent: f64) {
    let costs = COSTS.iter().zip(&mut trial.costs).filter(|(metric, _)| metrics.contains(metric));
    for cost in costs.filter_map(|(_, cost)| cost.as_mut()) {
        *cost += (percent / 100.0).ln_1p();
    }
}
