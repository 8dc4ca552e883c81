//! These tests check that every format of a verdict says what happened to the money.

#![cfg(test)]

use canarygrid_analysis::{Metric, Policy, Rule, Side, Status, TrialRow};
use canarygrid_evidence::Findings;
use canarygrid_report::{comparison, html, junit, ranking};
use canarygrid_wire::Mode;

/// Returns a side that passes five trials of each of four scenarios, all with these values.
fn build_side(arm: &str, mode: Mode, values: &[(Metric, f64)]) -> Side {
    let mut rows = Vec::new();
    for scenario in ["a", "b", "c", "d"] {
        for trial in 1..=5 {
            let mut row = TrialRow::new(arm, scenario, trial);
            row.status = Status::Passed;
            row.mode = mode;
            row.measures.values.extend(values.iter().copied());
            rows.push(row);
        }
    }
    Side::new(arm, rows)
}

fn judge_live(baseline: &[(Metric, f64)], candidate: &[(Metric, f64)]) -> Findings {
    let sides =
        vec![build_side("old", Mode::Live, baseline), build_side("new", Mode::Live, candidate)];
    Findings::of_arms(sides, &Policy::default())
}

#[track_caller]
fn assert_every_headline_says(findings: &Findings, expected: &str) {
    let document = comparison(&findings.judgement);
    let first_line = |text: String| text.lines().next().unwrap().replace('\\', "");
    for headline in [
        first_line(document.to_terminal(false)),
        first_line(document.to_markdown()),
        junit(&findings.judgement).unwrap(),
        html::findings(findings, &|_| None).into_string().to_lowercase(),
    ] {
        assert!(headline.contains(expected), "{expected:?} is not in: {headline}");
    }
}

#[test]
fn a_change_in_money_is_in_every_headline_whatever_the_verdict() {
    let cached = [(Metric::CostUsd, 0.25), (Metric::CacheHitRate, 0.9)];
    let uncached = [(Metric::CostUsd, 1.0), (Metric::CacheHitRate, 0.0)];

    let dearer = judge_live(&cached, &uncached);
    assert_every_headline_says(&dearer, "$0.25 → $1.00 a trial (+300.0%), cache hits 90% → 0%");
    let cheaper = judge_live(&uncached, &cached);
    assert_every_headline_says(&cheaper, "$1.00 → $0.25 a trial (-75.0%), cache hits 0% → 90%");

    let leaderboard = ranking(&dearer.ranking.unwrap()).to_terminal(false);
    assert!(leaderboard.contains("old is cheaper than new"), "{leaderboard}");
    assert!(!leaderboard.contains("cannot tell them apart"), "{leaderboard}");
}

#[test]
fn money_that_a_side_lacks_is_called_unknown() {
    let findings = judge_live(&[(Metric::CostUsd, 0.25)], &[]);
    assert_every_headline_says(&findings, "dollars a trial unknown, cache hits unknown");
}

#[test]
fn junit_fails_a_scenario_for_a_fall_in_tokens_only_if_that_blocks() {
    let count_failures = |rule| {
        let sides = [("old", 100.0), ("new", 70.0)]
            .map(|(arm, tokens)| build_side(arm, Mode::Scripted, &[(Metric::TokensIn, tokens)]));
        let findings = Findings::of_arms(sides.into(), &Policy { rule, ..Policy::default() });
        junit(&findings.judgement).unwrap().matches("<failure").count()
    };
    assert_eq!([count_failures(None), count_failures(Some(Rule::Tiers))], [0, 5]);
}
