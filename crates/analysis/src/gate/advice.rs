//! This module says what would settle an inconclusive verdict.
//!
//! It supposes that further trials look like those so far. It repeats each side's trials up to a
//! larger number, and lets the gate judge the result. So the advice allows for every check, margin
//! and alpha that the longer run would meet.

use super::decision::GateResult;
use super::interim::InterimAnalysis;
use super::observation::{Observation, ScenarioSample};
use crate::{TrialRow, Verdict};

/// These numbers of trials on a side are tried in order.
const ADVISED_TRIALS: [usize; 13] = [5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100];

/// Returns the advice for an inconclusive result. `judge` returns the gate's verdict on some samples,
/// in an analysis that spends the given share of every alpha.
pub(super) fn advise(
    samples: &[ScenarioSample],
    result: &GateResult,
    judge: impl Fn(Vec<ScenarioSample>, f64) -> Verdict,
) -> String {
    let fewest_trials = samples.iter().map(ScenarioSample::smaller_side_size).min();
    let Some(fewest_trials) = fewest_trials.filter(|_| !result.effects.is_empty()) else {
        return "give both sides graded or metered trials of the same scenarios".to_owned();
    };

    let settling = list_larger_numbers(fewest_trials).into_iter().find(|&trials| {
        let extended = samples.iter().map(|sample| extend_sample(sample, trials)).collect();
        judge(extended, find_last_alpha_scale(trials)) != Verdict::Inconclusive
    });

    let is_everyday_work = samples.iter().any(|sample| sample.scenario == TrialRow::NO_SCENARIO);
    let mut advice = match settling {
        Some(trials) if is_everyday_work => {
            format!("collect more trials: about {trials} trials a side should settle it")
        }
        Some(trials) => format!(
            "run more trials: about {trials} trials a side should settle it. Repeat the run's command \
             with --trials {trials} and its folder as --out, which keeps the trials already paid for"
        ),
        None => "more trials alone are unlikely to settle it; add scenarios, or widen \
                 `gate.margins.pass`"
            .to_owned(),
    };
    if fewest_trials == 1 {
        advice += "; or let the fixed thresholds decide with --rule tiers";
    }
    advice
}

/// Returns the numbers of trials to try. A team that already has very many can afford some more.
fn list_larger_numbers(trials: usize) -> Vec<usize> {
    let mut numbers = ADVISED_TRIALS.to_vec();
    numbers.extend([2 * trials, 4 * trials]);
    numbers.retain(|&number| number > trials && number >= ADVISED_TRIALS[0]);
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// Returns the share of every alpha that a gate has left for its last analysis. A single analysis
/// has all of it, so trials that are enough for the gate are enough for `compare` too.
fn find_last_alpha_scale(trials: usize) -> f64 {
    let schedule = InterimAnalysis::schedule(trials as u32);
    schedule.last().map_or(1.0, |analysis| analysis.alpha_scale)
}

fn extend_sample<'a>(sample: &ScenarioSample<'a>, trials: usize) -> ScenarioSample<'a> {
    ScenarioSample {
        scenario: sample.scenario,
        baseline: repeat_evenly(&sample.baseline, trials),
        candidate: repeat_evenly(&sample.candidate, trials),
    }
}

/// Repeats the observations until there are at least `trials`. They are sorted, so the repeats are
/// spread over the whole list, or else they would favour the smallest values.
fn repeat_evenly(observations: &[Observation], trials: usize) -> Vec<Observation> {
    let known = observations.len();
    let wanted = trials.max(known);
    let positions = (0..wanted).map(|index| (2 * index + 1) * known / (2 * wanted));
    positions.filter_map(|position| observations.get(position).copied()).collect()
}
