//! These tests run the whole gate on small suites, and compare its p-values with exact ones.

use std::f64::consts::LN_2;

use canarygrid_transcript::Family;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::pairing::PairedScenario;
use crate::statistics::{mean, median, sum_of_squares, variance};
use crate::{Metric, Status, TrialRow, Verdict};

/// This holds the baseline's trials, and then the candidate's.
type Scenario = [Vec<TrialRow>; 2];

const TOKENS: Measure = Measure::Cost(Metric::TokensIn);

fn trial(tokens: f64, passed: bool) -> TrialRow {
    let status = if passed { Status::Passed } else { Status::Failed };
    let mut row = TrialRow { status, ..TrialRow::new("arm", "task", 1) };
    row.measures.values.insert(Metric::TokensIn, tokens);
    row
}

/// Every scenario's trials spread over a few percent. `change` edits the candidate's.
fn suite(scenarios: usize, trials: u32, change: impl Fn(usize, &mut TrialRow)) -> Vec<Scenario> {
    let mut suite = Vec::new();
    for number in 0..scenarios {
        let mut baseline: Vec<TrialRow> =
            (0..trials).map(|index| trial(f64::from(1000 + 10 * index), true)).collect();
        for row in &mut baseline {
            row.measures.families.insert(Family::Read, 4.0);
        }
        let mut candidate = baseline.clone();
        for row in &mut candidate {
            change(number, row);
        }
        suite.push([baseline, candidate]);
    }
    suite
}

fn scale(row: &mut TrialRow, factor: f64) {
    for value in row.measures.values.values_mut() {
        *value *= factor;
    }
}

fn fail_if(should_fail: bool, row: &mut TrialRow) {
    if should_fail {
        row.status = Status::Failed;
    }
}

fn paired(suite: &[Scenario]) -> Vec<PairedScenario<'_>> {
    let named = suite.iter().zip(["a", "b", "c", "d", "e", "f", "g", "h"]);
    let pairs = named.map(|([baseline, candidate], name)| PairedScenario {
        name,
        baseline: baseline.iter().collect(),
        candidate: candidate.iter().collect(),
    });
    pairs.collect()
}

fn gate(scenarios: &[PairedScenario], margins: &Margins, alpha_scale: f64) -> GateResult {
    Gate { margins, alpha_scale, comparisons: 1, permutations: PERMUTATIONS }
        .judge_trials(scenarios, &[])
}

fn judge(suite: &[Scenario]) -> GateResult {
    gate(&paired(suite), &Margins::default(), 1.0)
}

fn assert_says(clauses: &[String], start: &str) {
    assert!(clauses.iter().any(|clause| clause.starts_with(start)), "{clauses:?}");
}

#[test]
fn each_check_blocks_and_names_what_it_found() {
    let blocks = |change: &dyn Fn(usize, &mut TrialRow), reason| {
        let result = judge(&suite(8, 8, change));
        assert_eq!(result.verdict, Verdict::Regression);
        assert_says(&result.reasons, reason);
    };
    blocks(&|_, row| scale(row, 1.2), "tokens_in rose 20.0% over the suite");
    blocks(&|_, row| scale(row, 0.86), "tokens_in fell 14.0% over the suite");
    blocks(
        &|index, row| scale(row, if index == 2 { 1.6 } else { 1.0 }),
        "tokens_in rose 60.0% in c",
    );
    blocks(&|index, row| fail_if(index % 2 == 1, row), "success fell 50.0 points over the suite");
    blocks(&|index, row| fail_if(index == 7, row), "success fell 100.0 points in h");
    blocks(
        &|_, row| row.measures.families.extend([(Family::Shell, 1.0)]),
        "tool_distribution shifted 40.0 points over the suite",
    );
}

#[test]
fn drift_warns_and_blocks_only_when_asked() {
    let suite = suite(8, 5, |_, row| scale(row, 0.91));
    let result = judge(&suite);
    assert_eq!(result.verdict, Verdict::Pass);
    assert_eq!(result.drift, ["tokens_in fell 9.0% over the suite (p = 0.0001)"]);
    let strict = Margins { block_on_drift: true, ..Margins::default() };
    assert_eq!(gate(&paired(&suite), &strict, 1.0).verdict, Verdict::Regression);
}

#[test]
fn too_few_trials_cannot_pass_and_the_advice_says_what_can() {
    let [one, two, three, five] = [1, 2, 3, 5].map(|trials| judge(&suite(8, trials, |_, _| ())));
    assert_eq!([one.verdict, two.verdict], [Verdict::Inconclusive; 2]);
    assert_eq!([three.verdict, five.verdict], [Verdict::Pass; 2]);
    let advice = one.advice.unwrap();
    assert!(advice.contains("more trials") && advice.contains("--rule tiers"), "{advice}");
    assert_says(&three.unchecked, "single scenarios went unchecked");
    assert!(!five.unchecked.concat().contains("single scenarios"));
}

/// Follows the advice on a suite of three trials a side, and returns the advised number of trials
/// with the verdict that the gate's last analysis then reaches.
fn follow_advice(scenarios: usize, change: impl Fn(usize, &mut TrialRow)) -> (u32, Verdict) {
    let advice = judge(&suite(scenarios, 3, &change)).advice.unwrap();
    let (_, rest) = advice.split_once("--trials ").unwrap();
    let trials = rest.split(' ').next().unwrap().parse().unwrap();

    let alpha_scale = InterimAnalysis::schedule(trials).last().unwrap().alpha_scale;
    let longer = suite(scenarios, trials, change);
    (trials, gate(&paired(&longer), &Margins::default(), alpha_scale).verdict)
}

#[test]
fn the_advised_trials_settle_the_verdict() {
    for scenarios in [1, 2, 8] {
        let collapse = follow_advice(scenarios, |index, row| fail_if(index == 0, row));
        assert_eq!(collapse, (5, Verdict::Regression), "{scenarios} scenarios");
    }
    assert_eq!(follow_advice(1, |_, row| scale(row, 2.0)), (5, Verdict::Regression));
    assert_eq!(follow_advice(1, |_, _| ()), (20, Verdict::Pass));
    assert_eq!(follow_advice(3, |_, _| ()), (8, Verdict::Pass));
}

#[test]
fn no_number_of_trials_is_advised_if_none_would_settle_it() {
    let mut margins = Margins::default();
    margins.pass.cost = 10.0;
    let between_the_margins = suite(2, 5, |_, row| scale(row, 1.12));

    let advice = gate(&paired(&between_the_margins), &margins, 1.0).advice.unwrap();
    assert!(advice.starts_with("more trials alone are unlikely"), "{advice}");
}

/// Returns 8 x 5 trials whose dollars follow their tokens. `factor` multiplies the candidate's dollars.
fn priced_suite(factor: impl Fn(usize) -> f64) -> Vec<Scenario> {
    let mut suite = suite(8, 5, |_, _| ());
    for (index, sides) in suite.iter_mut().enumerate() {
        for (side, factor) in sides.iter_mut().zip([1.0, factor(index)]) {
            for row in side {
                let usd = factor * row.measures.values[&Metric::TokensIn] / 50_000.0;
                row.measures.values.insert(Metric::CostUsd, usd);
            }
        }
    }
    suite
}

#[test]
fn a_rise_in_dollars_alone_blocks_and_a_fall_passes() {
    assert_says(&judge(&priced_suite(|_| 1.3)).reasons, "cost_usd rose 30.0% over the suite");
    let in_one = judge(&priced_suite(|index| if index == 1 { 2.0 } else { 1.0 }));
    assert_says(&in_one.reasons, "cost_usd rose 100.0% in b");
    assert_says(&judge(&priced_suite(|_| 1.08)).drift, "cost_usd rose 8.0%");

    for factor in [0.9, 0.3, 0.0] {
        let cheaper = judge(&priced_suite(|_| factor));
        assert_eq!((cheaper.verdict, cheaper.drift.len()), (Verdict::Pass, 0), "{factor}");
    }
}

#[test]
fn comparisons_share_every_alpha_and_a_clear_change_still_blocks() {
    let margins = &Margins::default();
    let judge_among = |comparisons, suite: &[Scenario]| {
        Gate { margins, alpha_scale: 1.0, comparisons, permutations: 999 }
            .judge_trials(&paired(suite), &[])
    };

    let collapse = suite(8, 5, |index, row| fail_if(index == 0, row));
    assert_eq!(judge_among(1, &collapse).verdict, Verdict::Regression);
    assert_eq!(judge_among(29, &collapse).verdict, Verdict::Inconclusive);

    // With 999 permutations alone, no p-value could be as small as this alpha.
    assert_eq!(judge_among(29, &priced_suite(|_| 1.3)).verdict, Verdict::Regression);
}

#[test]
fn what_is_unknown_is_unchecked_and_nothing_known_is_no_pass() {
    let partly = judge(&suite(8, 5, |index, row| row.measures.values.retain(|_, _| index > 2)));
    assert_eq!(partly.verdict, Verdict::Pass);
    assert_says(&partly.unchecked, "tokens_in is unknown on a side in 3 of 8 scenarios");
    assert_says(&partly.unchecked, "tokens_out is unknown on a side, and went unchecked");

    let rarely = suite(8, 5, |_, row| row.measures.values.retain(|_, tokens| *tokens == 1020.0));
    assert_eq!(judge(&rarely).reasons, ["tokens_in is known in too few trials to be bounded"]);

    let blank = judge(&suite(8, 5, |_, row| *row = TrialRow::new("arm", "task", 1)));
    assert_eq!((blank.verdict, blank.unchecked.len()), (Verdict::Inconclusive, 6));
    assert_eq!(judge(&[]).verdict, Verdict::Inconclusive);
}

#[test]
fn a_bound_on_tokens_is_students_and_widens_at_an_interim_analysis() {
    let side = || [-0.2_f64, 0.0, 0.2].map(|log| trial(100.0 * log.exp(), true)).to_vec();
    let suite = [[side(), side()], [side(), side()]];
    let bound =
        |alpha_scale| gate(&paired(&suite), &Margins::default(), alpha_scale).effects[1].bound;
    // From a table of Student's t with 4 degrees of freedom, at 0.95 and 0.99.
    for (alpha_scale, t) in [(1.0, 2.1318), (0.2, 3.7469)] {
        let expected = 100.0 * (t * (0.08_f64 / 3.0 / 2.0).sqrt()).exp_m1();
        assert!((bound(alpha_scale).unwrap() - expected).abs() < 0.01);
    }
}

/// This holds the values of one variable, by scenario and then by side.
type Split = Vec<[Vec<f64>; 2]>;

fn split(suite: &[Scenario], value: impl Fn(&TrialRow) -> Option<f64>) -> Split {
    let values = |side: &Vec<TrialRow>| side.iter().filter_map(&value).collect();
    suite.iter().map(|sides| sides.each_ref().map(values)).collect()
}

/// Returns every way to divide one scenario's values between sides of the same sizes.
fn list_divisions(sides: &[Vec<f64>; 2]) -> Vec<[Vec<f64>; 2]> {
    let values = sides.concat();
    let mut divisions = Vec::new();
    // Each bit says which side one value goes to.
    for bits in 0_usize..1 << values.len() {
        let mut division = [Vec::new(), Vec::new()];
        for (index, value) in values.iter().enumerate() {
            division[(bits >> index) & 1].push(*value);
        }
        if division[1].len() == sides[1].len() {
            divisions.push(division);
        }
    }
    divisions
}

/// Returns the share of all permutations whose statistic is at least the observed one.
fn exact_p_value(observed: &Split, statistic: impl Fn(&Split) -> f64) -> f64 {
    let mut permutations = vec![Split::new()];
    for sides in observed {
        let mut extended = Vec::new();
        for division in list_divisions(sides) {
            for earlier_scenarios in &permutations {
                let mut permutation = earlier_scenarios.clone();
                permutation.push(division.clone());
                extended.push(permutation);
            }
        }
        permutations = extended;
    }

    let threshold = statistic(observed) - 1e-9;
    let as_large = permutations.iter().filter(|split| statistic(split) >= threshold).count();
    as_large as f64 / permutations.len() as f64
}

fn difference([baseline, candidate]: &[Vec<f64>; 2]) -> f64 {
    mean(candidate) - mean(baseline)
}

fn size_of_change(split: &Split) -> f64 {
    split.iter().map(difference).sum::<f64>().abs()
}

/// Returns the lowest p-value of the suite's effects, or else of those of single scenarios.
fn p_value(result: &GateResult, measure: Measure, of_suite: bool) -> Option<f64> {
    let fits =
        |effect: &&Effect| effect.measure == measure && effect.scenario.is_none() == of_suite;
    result.effects.iter().filter(fits).map(|effect| effect.p_value).reduce(f64::min)
}

/// Allows for four standard errors of a rate that was measured by random permutations.
fn is_near(permuted: f64, exact: f64) -> bool {
    (permuted - exact).abs() <= 4.0 * (exact * (1.0 - exact) / PERMUTATIONS as f64).sqrt() + 2e-4
}

/// Generates sides of unequal size. The tool mix of any trial but the first may be unknown.
fn small_suites() -> impl Strategy<Value = Vec<Scenario>> {
    let side =
        prop::collection::vec((1..30_u32, any::<bool>(), 0..5_u32), 1..=4).prop_map(|trials| {
            let row = |(index, (tokens, passed, reads)): (usize, (u32, bool, u32))| {
                let mut row = trial(tokens.into(), passed);
                if index == 0 || reads > 0 {
                    row.measures.families =
                        [(Family::Read, reads.into()), (Family::Edit, 2.0)].into();
                }
                row
            };
            trials.into_iter().enumerate().map(row).collect::<Vec<_>>()
        });
    prop::collection::vec([side.clone(), side], 2)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn success_p_values_equal_those_of_enumeration(suite in small_suites()) {
        let (result, success) = (judge(&suite), split(&suite, |row| row.status.success().map(f64::from)));
        let fewest = exact_p_value(&success, |split| -split.iter().flat_map(|[_, side]| side).sum::<f64>());
        prop_assert!((p_value(&result, Measure::Success, true).unwrap() - fewest).abs() < 1e-9);

        let largest_fall = |split: &Split| split.iter().map(|sides| -difference(sides)).fold(0.0, f64::max);
        let found = p_value(&result, Measure::Success, false).unwrap_or(1.0);
        prop_assert!((found - exact_p_value(&success, largest_fall)).abs() < 1e-9);
    }

    #[test]
    fn permuted_p_values_approach_those_of_enumeration(suite in small_suites()) {
        let result = judge(&suite);
        let logs = split(&suite, |row| row.measures.get(Metric::TokensIn).map(f64::ln));
        let clip = |sides: &[Vec<f64>; 2]| {
            let centre = median(sides.concat()).unwrap();
            sides.each_ref().map(|side| side.iter().map(|log| log.clamp(centre - LN_2, centre + LN_2)).collect())
        };
        let exact = exact_p_value(&logs.iter().map(clip).collect(), size_of_change);
        prop_assert!(is_near(p_value(&result, TOKENS, true).unwrap(), exact));

        let typical = median(logs.iter().filter_map(|sides| variance(&sides.concat()))).unwrap().max(0.0004);
        let t = |sides: &[Vec<f64>; 2]| {
            let [a, b] = sides.each_ref().map(|side| side.len() as f64);
            let within = sum_of_squares(&sides[0]) + sum_of_squares(&sides[1]);
            difference(sides) / ((within + 4.0 * typical) / (a + b + 2.0) * (1.0 / a + 1.0 / b)).sqrt()
        };
        let exact = exact_p_value(&logs, |split| split.iter().map(t).fold(0.0, f64::max));
        prop_assert!(is_near(p_value(&result, TOKENS, false).unwrap_or(1.0), exact));

        // With two families, the share of one determines the whole mix.
        let reads = split(&suite, |row| row.measures.families.get(&Family::Read).map(|reads| reads / (reads + 2.0)));
        prop_assert!(is_near(p_value(&result, Measure::Mix, true).unwrap(), exact_p_value(&reads, size_of_change)));
    }

    #[test]
    fn any_order_gives_the_same_bytes(suite in small_suites()) {
        let json = |paired: &[PairedScenario]| serde_json::to_string(&gate(paired, &Margins::default(), 1.0)).unwrap();
        let mut reversed = paired(&suite);
        reversed.reverse();
        for pair in &mut reversed {
            pair.baseline.reverse();
            pair.candidate.reverse();
        }
        prop_assert_eq!(json(&paired(&suite)), json(&reversed));
    }

    #[test]
    fn copies_of_a_metric_move_with_their_trial_and_cost_no_power(mut suite in small_suites()) {
        let alone = p_value(&judge(&suite), TOKENS, true);
        for row in suite.iter_mut().flatten().flatten() {
            row.measures.values.insert(Metric::TokensOut, 3.0 * row.measures.values[&Metric::TokensIn]);
        }
        prop_assert_eq!(p_value(&judge(&suite), TOKENS, true), alone);
    }
}
