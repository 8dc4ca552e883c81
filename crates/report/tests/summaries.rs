//! These tests check what a report says first, and that it cuts nothing that blocks.

#![cfg(test)]

use canarygrid_analysis::{Metric, Policy, Side, Status, TrialRow};
use canarygrid_evidence::Findings;
use canarygrid_report::{ReportOptions, comparison, comparison_with, html, judgement_json, junit};
use canarygrid_wire::Mode;

/// Returns a side with one trial of each of `costs.len()` scenarios.
fn build_side(arm: &str, version: &str, costs: &[f64]) -> Side {
    let rows = costs.iter().enumerate().map(|(index, &usd)| {
        let mut row = TrialRow::new(arm, &format!("task{index}"), 1);
        (row.status, row.mode) = (Status::Passed, Mode::Scripted);
        (row.harness, row.version) = (Some("agent".to_owned()), Some(version.to_owned()));
        row.measures.values.extend([(Metric::CostUsd, usd), (Metric::TokensIn, 1e5 * usd)]);
        row
    });
    let mut side = Side { resources: Some("2 cpus".to_owned()), ..Side::new(arm, rows.collect()) };
    if arm.ends_with("+direct") {
        side.mark_as_direct();
    }
    side
}

#[test]
fn every_format_opens_with_the_exact_versions_and_one_summary_for_both_routes() {
    let sides = vec![
        build_side("pinned", "1", &[0.2]),
        build_side("agent@latest", "2", &[0.3]),
        build_side("pinned+direct", "1", &[0.2]),
        build_side("agent@latest+direct", "2", &[0.1]),
    ];
    let findings = Findings::of_arms(sides, &Policy::default());
    let judgement = &findings.judgement;
    let bill = "A task costs 50% more ($0.20 to $0.30) behind a company gateway, and 50% less \
                ($0.20 to $0.10) when the vendor is called directly.";

    let text = comparison(judgement).to_terminal(false);
    assert!(text.starts_with("REGRESSION  pinned (agent@1) → agent@2 "), "{text}");
    assert!(text.contains("where it rose by up to 50.0% (proxy route)"), "{text}");
    assert!(text.contains("on the proxy route; cost -50.0% on the direct route"), "{text}");
    assert!(!text.contains("PASS"), "{text}");

    let page = html::findings(&findings, &|_| None).into_string();
    for report in [text, page, junit(judgement).unwrap(), judgement_json(judgement).to_string()] {
        let opening = &report[..report.find(bill).unwrap()];
        assert!(opening.contains("pinned (agent@1)") && opening.contains("agent@2"), "{report}");
        assert!(!opening.contains("latest"), "{report}");
    }
}

#[test]
fn every_scenario_that_blocks_is_shown_and_the_others_need_full() {
    let costs = [[0.3; 40], [0.2; 40]].concat();
    let sides = vec![build_side("old", "1", &[0.2; 80]), build_side("new", "2", &costs)];
    let judgement = Findings::of_arms(sides, &Policy::default()).judgement;

    for (full, rows) in [(false, 40), (true, 80)] {
        let text = comparison_with(&judgement, &ReportOptions::new(full)).to_terminal(false);
        assert_eq!(text.matches("\n  task").count(), rows, "{text}");
    }
}
