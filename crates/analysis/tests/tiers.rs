//! These tests compare two sides, and check the tiers and the verdict.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_transcript::Family;
use canarygrid_wire::Mode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn trial(values: &[(Metric, f64)]) -> TrialRow {
    let mut row = TrialRow {
        status: Status::Passed,
        mode: Mode::Scripted,
        ..TrialRow::new("arm", "task", 1)
    };
    row.measures.values.extend(values.iter().copied());
    row
}

fn compare_under(policy: &Policy, baseline: Vec<TrialRow>, candidate: Vec<TrialRow>) -> Comparison {
    let (baseline, candidate) = (Side::new("old", baseline), Side::new("new", candidate));
    judge([(&baseline, &candidate)], policy).comparisons.remove(0)
}

fn compare(baseline: TrialRow, candidate: TrialRow) -> Comparison {
    compare_under(&Policy::default(), vec![baseline], vec![candidate])
}

fn tier(metric: Metric, baseline: f64, candidate: f64) -> Tier {
    compare(trial(&[(metric, baseline)]), trial(&[(metric, candidate)])).scenarios[0].metrics
        [&metric]
        .tier
}

fn with_tools(harness: &str, tools: &[(&str, Family, f64)]) -> TrialRow {
    let mut row = TrialRow { harness: Some(harness.into()), ..trial(&[]) };
    for (name, family, count) in tools {
        row.measures.tools.insert(name.to_string(), *count);
        *row.measures.families.entry(*family).or_default() += count;
    }
    row
}

#[test]
fn the_worked_values_hold() {
    assert_eq!(tier(Metric::ToolCallCount, 7.0, 9.0), Tier::Red);
    assert_eq!(tier(Metric::ToolCallCount, 6.0, 8.0), Tier::Red);
    assert_eq!(tier(Metric::TokensOut, 800.0, 900.0), Tier::Yellow);
    assert_eq!(tier(Metric::RetryCount, 1.0, 4.0), Tier::Yellow);

    let reading = |reads| {
        with_tools(
            "h",
            &[
                ("Read", Family::Read, reads),
                ("Edit", Family::Edit, 2.0),
                ("Bash", Family::Shell, 2.0),
            ],
        )
    };
    let shift = compare(reading(3.0), reading(5.0)).scenarios.remove(0).tool_distribution.unwrap();
    assert_eq!((format!("{:.1}", shift.points).as_str(), shift.tier), ("25.4", Tier::Yellow));
}

#[test]
fn a_threshold_belongs_to_the_worse_tier() {
    let tiers = [104.9, 105.0, 114.9, 115.0, 85.0]
        .map(|candidate| tier(Metric::TokensIn, 100.0, candidate));
    assert_eq!(tiers, [Tier::Green, Tier::Yellow, Tier::Yellow, Tier::Red, Tier::Red]);
    assert_eq!(tier(Metric::TokensIn, 2.0, 2.3), Tier::Red);
    assert_eq!(tier(Metric::RetryCount, 1.0, 3.0), Tier::Green);
    assert_eq!(
        [tier(Metric::ToolCallCount, 0.0, 0.0), tier(Metric::ToolCallCount, 0.0, 1.0)],
        [Tier::Green, Tier::Red]
    );
}

#[test]
fn falling_latency_is_never_red_and_scripted_latency_never_decides() {
    assert_eq!(tier(Metric::LatencyMsP95, 100.0, 10.0), Tier::Yellow);
    let slower =
        compare(trial(&[(Metric::LatencyMsP50, 10.0)]), trial(&[(Metric::LatencyMsP50, 99.0)]));
    assert_eq!(
        (slower.scenarios[0].metrics[&Metric::LatencyMsP50].tier, slower.verdict),
        (Tier::Red, Verdict::Pass)
    );
}

#[test]
fn lost_success_and_new_tool_errors_are_regressions_by_name() {
    let broken = TrialRow { status: Status::Failed, ..trial(&[(Metric::ToolErrors, 1.0)]) };
    let comparison = compare(trial(&[(Metric::ToolErrors, 0.0)]), broken);
    assert_eq!(comparison.verdict, Verdict::Regression);
    assert_eq!(comparison.reasons, ["success fell in task", "tool_errors is red in task"]);
}

#[test]
fn tools_are_compared_by_name_within_a_harness_and_by_family_across_two() {
    let points = |harness| {
        let comparison = compare(
            with_tools("h", &[("Grep", Family::Search, 1.0)]),
            with_tools(harness, &[("Bash", Family::Search, 1.0)]),
        );
        comparison.scenarios[0].tool_distribution.as_ref().unwrap().points
    };
    assert_eq!((points("h"), points("other")), (200.0, 0.0));
}

#[test]
fn with_fixed_replies_a_fall_in_tokens_is_red_but_blocks_only_under_the_tiers_by_name() {
    let side = |metric, value| vec![trial(&[(metric, value)])];
    let compare_fall = |rule, metric| {
        compare_under(
            &Policy { rule, ..Policy::default() },
            side(metric, 100.0),
            side(metric, 80.0),
        )
    };

    let saving = compare_fall(None, Metric::TokensIn);
    assert_eq!((saving.verdict, saving.tier), (Verdict::Pass, Tier::Red));
    assert!(saving.caveats[0].starts_with("tokens_in fell"), "{:?}", saving.caveats);

    assert_eq!(compare_fall(Some(Rule::Tiers), Metric::TokensIn).verdict, Verdict::Regression);
    assert_eq!(compare_fall(None, Metric::ToolCallCount).verdict, Verdict::Regression);
}

#[test]
fn money_with_no_simulated_cache_is_compared_and_changes_no_scenarios_tier() {
    let comparison = compare(
        trial(&[(Metric::CostUsd, 0.5), (Metric::CacheHitRate, 0.8)]),
        trial(&[(Metric::CostUsd, 2.0), (Metric::CacheHitRate, 0.0)]),
    );
    assert_eq!((comparison.verdict, comparison.tier), (Verdict::Pass, Tier::Green));

    let money = &serde_json::json!(comparison)["money"];
    assert_eq!(money["usd_per_trial"]["percent"], 300.0);
    assert_eq!(money["cache_hit_rate"]["baseline"], 0.8);
}

#[test]
fn thresholds_can_be_set_per_metric() {
    let thresholds =
        Thresholds { tokens_in: TierLimits { yellow: 20.0, red: 50.0 }, ..Thresholds::default() };
    let side = |tokens| vec![trial(&[(Metric::TokensIn, tokens)])];
    assert_eq!(
        compare_under(&Policy { thresholds, ..Policy::default() }, side(100.0), side(125.0)).tier,
        Tier::Yellow
    );
}

#[test]
fn an_edited_scenario_or_a_missing_result_cannot_pass() {
    let version = |digest: &str| TrialRow { scenario_digest: Some(digest.into()), ..trial(&[]) };
    let edited = compare(version("a"), version("b"));
    assert_eq!(
        (edited.verdict, edited.left_out[0].why.as_str()),
        (Verdict::Inconclusive, "it was edited between the trials")
    );

    let lost = TrialRow { status: Status::InfrastructureError, ..trial(&[]) };
    assert_eq!(
        compare_under(&Policy::default(), vec![trial(&[])], vec![trial(&[]), lost]).verdict,
        Verdict::Inconclusive
    );
}

#[test]
fn tiers_decide_live_trials_only_when_asked() {
    let live =
        |calls| vec![TrialRow { mode: Mode::Live, ..trial(&[(Metric::ToolCallCount, calls)]) }];
    let verdict =
        |rule| compare_under(&Policy { rule, ..Policy::default() }, live(7.0), live(9.0)).verdict;
    assert_eq!(
        (verdict(None), verdict(Some(Rule::Tiers))),
        (Verdict::Inconclusive, Verdict::Regression)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_same_trials_in_any_order_are_green(values in prop::collection::vec(0.0..1e6, 1..8)) {
        let trials: Vec<TrialRow> = values.iter().map(|value| trial(&Metric::ALL.map(|metric| (metric, *value)))).collect();
        let comparison = compare_under(&Policy::default(), trials.clone(), trials.into_iter().rev().collect());
        prop_assert_eq!((comparison.verdict, comparison.tier), (Verdict::Pass, Tier::Green));
    }
}

#[test]
fn one_scenario_that_falls_among_fifty_is_named() {
    let side = |fallen: u32| {
        let row = |at: u32| TrialRow {
            status: if at / 10 == fallen { Status::Failed } else { Status::Passed },
            ..TrialRow::new("arm", &format!("task-{}", at / 10), at % 10 + 1)
        };
        (0..500).map(row).collect()
    };
    let comparison = compare_under(&Policy::default(), side(50), side(17));
    assert_eq!((comparison.rule, comparison.verdict), (Rule::Gate, Verdict::Regression));
    assert!(comparison.reasons[0].starts_with("success fell 100.0 points in task-17"));
}
