//! This module builds the report of `canarygrid compare` and `canarygrid gate`.
//!
//! The report starts with every verdict, and then shows each comparison in detail. The details
//! include sections from the `gate`, `probes`, `harness_changes` and `scenario_cells` modules.

use std::cmp::Reverse;

use canarygrid_analysis::{
    Comparison, FingerprintChange, Judgement, LeftOut, Metric, MetricChange, ScenarioTiers, Tier,
    Verdict,
};
use canarygrid_wire::Mode;

use super::gate::build_gate_section;
use super::harness_changes::{
    build_change_summary, build_other_instructions, quote_new_instructions,
};
use super::probes::{build_probe_evidence, build_probe_summary};
use super::scenario_cells::{build_cells, list_column_titles};
use crate::document::{Cell, Document};
use crate::money::describe_money;
use crate::numbers::{UNKNOWN, format_count, format_metric, format_percent_change};
use crate::ruling::Ruling;

/// If there are more scenarios than this, only the worst are listed. The JSON has them all.
const MAX_SCENARIO_ROWS: usize = 25;

/// Builds the report of all the comparisons in `judgement`.
pub fn comparison(judgement: &Judgement) -> Document {
    let comparisons = &judgement.comparisons;
    let mut document = Document::default();

    for comparison in comparisons {
        document.heading(build_headline(comparison));
        document.list(list_key_points(comparison));
    }

    for (position, comparison) in comparisons.iter().enumerate() {
        if comparisons.len() > 1 {
            document.heading(format!("{} in detail", format_title(comparison)));
        }
        let probes = judgement.probes_of(position);
        document.append(build_probe_evidence(&probes));
        document.append(build_probe_summary(&probes));
        document.append(build_details(comparison));
    }

    if comparisons.iter().any(|comparison| comparison.baseline.mode != Mode::Live) {
        document.paragraph(
            "With the model's replies held fixed, these figures show a harness's overhead and \
             mechanics, never its skill.",
        );
        document.paragraph(
            "A ~ marks an estimate. Cache hits and dollars come from a simulation of the provider's \
             cache. Tool latency (p50, p95) is shown and does not count.",
        );
    }
    document
}

/// Returns the names of the two sides, as `baseline → candidate`.
pub(crate) fn format_title(comparison: &Comparison) -> String {
    format!("{} → {}", comparison.baseline.name, comparison.candidate.name)
}

pub(super) fn build_headline(comparison: &Comparison) -> Cell {
    let ruling = Ruling::of(comparison);
    let verdict = ruling.name().to_uppercase();
    let title = format_title(comparison);
    let scenarios = format_count(comparison.scenarios.len(), "scenario");
    let scope = if comparison.baseline.mode == Mode::Live { "" } else { ", mechanics only" };
    let route = comparison.route().map(|route| format!(", {route} route")).unwrap_or_default();
    let money = describe_money(&comparison.money());
    Cell::from(format!("{verdict}  {title} ({scenarios}{scope}{route}): {money}"))
        .tinted(ruling.tier())
}

/// Lists what a reader should know along with the verdict: its reasons first, its caveats last.
pub(crate) fn list_key_points(comparison: &Comparison) -> Vec<String> {
    let mut points = comparison.reasons.clone();

    if let Some(gate) = &comparison.gate {
        points.extend(gate.drift.iter().map(|drift| format!("DRIFT: {drift}")));
        if comparison.verdict == Verdict::Inconclusive {
            points.extend(gate.advice.clone());
        }
        points.extend(gate.unchecked.clone());
    } else {
        points.extend(describe_suite_changes(comparison));
    }

    points.extend(quote_new_instructions(select_changes_to_quote(comparison)));

    if !comparison.left_out.is_empty() {
        let scenarios = format_count(comparison.left_out.len(), "scenario");
        points.push(format!("{scenarios} left out, as listed below"));
    }
    points.extend(comparison.caveats.clone());
    points
}

/// Two harnesses have prompts with nothing in common, so nothing of them is quoted.
fn select_changes_to_quote(comparison: &Comparison) -> &[FingerprintChange] {
    match &comparison.changes {
        Some(changes) if comparison.baseline.harness == comparison.candidate.harness => changes,
        _ => &[],
    }
}

/// Names the metrics that are yellow or red over the whole suite. It leaves out latency, and the
/// money that is in the headline.
fn describe_suite_changes(comparison: &Comparison) -> Option<String> {
    let changes: Vec<String> = comparison
        .suite
        .iter()
        .filter(|(metric, change)| {
            change.tier != Tier::Green && !metric.is_latency() && !metric.is_money()
        })
        .map(|(metric, change)| format!("{} {}", metric.name(), format_percent_change(change)))
        .collect();
    if changes.is_empty() {
        return None;
    }
    Some(format!("over the suite: {}", changes.join(", ")))
}

fn build_details(comparison: &Comparison) -> Document {
    let mut document = Document::default();
    if let Some(gate) = &comparison.gate {
        document.append(build_gate_section(gate));
        document.paragraph(
            "The tiers below only describe: live agents turn them red with nothing changed.",
        );
    }

    document.table(
        ["mean per trial", &comparison.baseline.name, &comparison.candidate.name, "change", "tier"],
        comparison
            .suite
            .iter()
            .map(|(metric, change)| build_suite_row(comparison, *metric, change)),
    );

    match comparison.changes.as_deref() {
        Some([]) => document.paragraph("Nothing changed inside the harness."),
        Some(changes) => document.append(build_change_summary(changes)),
        None => {}
    }
    document.append(build_other_instructions(select_changes_to_quote(comparison)));

    document.append(build_scenario_table(comparison));
    document.list(comparison.left_out.iter().take(MAX_SCENARIO_ROWS).map(describe_left_out));
    document
}

fn build_suite_row(comparison: &Comparison, metric: Metric, change: &MetricChange) -> Vec<Cell> {
    let Comparison { baseline, candidate, .. } = comparison;
    let tier = if metric.affects_verdict_in(baseline.mode) {
        build_tier_cell(change.tier)
    } else {
        "-".into()
    };
    vec![
        metric.name().into(),
        Cell::number(format_metric(metric, Some(change.baseline), baseline.tokens_source)),
        Cell::number(format_metric(metric, Some(change.candidate), candidate.tokens_source)),
        Cell::number(format_percent_change(change)),
        tier,
    ]
}

/// Builds the table that has one row for each scenario, with the worst tier first.
fn build_scenario_table(comparison: &Comparison) -> Document {
    let mut scenarios: Vec<&ScenarioTiers> = comparison.scenarios.iter().collect();
    scenarios.sort_by_key(|scenario| Reverse(scenario.tier));

    let mut header = vec!["scenario", "tier"];
    header.extend(list_column_titles());
    let rows = scenarios
        .iter()
        .take(MAX_SCENARIO_ROWS)
        .map(|scenario| build_scenario_row(scenario, comparison.baseline.mode));

    let mut document = Document::default();
    document.table(header, rows);
    if scenarios.len() > MAX_SCENARIO_ROWS {
        let hidden = format_count(scenarios.len() - MAX_SCENARIO_ROWS, "scenario");
        document.paragraph(format!("{hidden} more, none worse, are in --format json."));
    }
    document
}

fn build_scenario_row(scenario: &ScenarioTiers, mode: Mode) -> Vec<Cell> {
    let mut row = vec![Cell::from(&scenario.scenario), build_tier_cell(scenario.tier)];
    for cell in build_cells(scenario, mode) {
        row.push(match cell {
            Some(cell) => Cell::number(cell.text).tinted_unless_green(cell.tier),
            None => Cell::number(UNKNOWN),
        });
    }
    row
}

fn build_tier_cell(tier: Tier) -> Cell {
    Cell::from(tier.name()).tinted(tier)
}

/// Says which scenario was left out of a comparison or a leaderboard, and why.
pub(crate) fn describe_left_out(left_out: &LeftOut) -> String {
    format!("{} is left out: {}", left_out.scenario, left_out.why)
}
