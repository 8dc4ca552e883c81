//! This module builds the report of `canarygrid compare` and `canarygrid gate`.
//!
//! The report starts with the summary of every upgrade. The grounds for each verdict follow, and then
//! each comparison in detail, with sections from the `gate`, `probes`, `harness_changes` and
//! `scenario_cells` modules.

use std::cmp::Reverse;

use canarygrid_analysis::{
    Comparison, Judgement, LeftOut, Metric, MetricChange, ScenarioTiers, Tier,
};
use canarygrid_wire::Mode;

use super::gate::build_gate_section;
use super::harness_changes::{build_all_diffs, build_change_summary, build_instructions};
use super::probes::{build_probe_evidence, build_probe_summary, build_probe_table};
use super::scenario_cells::{build_cells, list_column_titles};
use super::verdict::{build_grounds, build_opening};
use crate::document::{Cell, Document};
use crate::numbers::{UNKNOWN, format_count, format_metric, format_percent_change};
use crate::summary::summarize;

/// If there are more scenarios than this, only the worst are listed, and all that block.
const MAX_SCENARIO_ROWS: usize = 25;

/// The choices about how much a report says.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// If this is true, no list is shortened, and every change is shown with its text.
    pub full: bool,
    /// This shell command would accept what blocks.
    pub accept_command: Option<String>,
}

impl ReportOptions {
    /// Returns the options of a report that is `full` or not, and names no command.
    pub fn new(full: bool) -> Self {
        Self { full, accept_command: None }
    }
}

/// Builds the report of all the comparisons in `judgement`.
pub fn comparison(judgement: &Judgement) -> Document {
    comparison_with(judgement, &ReportOptions::default())
}

/// Builds the same report as [`comparison`], with these options.
pub fn comparison_with(judgement: &Judgement, options: &ReportOptions) -> Document {
    let summaries = summarize(judgement);
    let mut document = Document::default();
    for summary in &summaries {
        document.append(build_opening(summary));
        document.append(build_grounds(summary, options.accept_command.as_deref()));
    }

    for summary in &summaries {
        let title = format!("{} → {}", summary.baseline, summary.candidate);
        let probes = &summary.parts.probes;
        if !probes.is_empty() {
            document.heading(format!("The probes of {title}"));
            document.append(build_probe_summary(probes));
            if options.full {
                document.append(build_probe_table(probes.iter().copied()));
            }
            document.append(build_probe_evidence(probes));
        }
        document.append(build_instructions(summary.parts.list_changes(), options.full));
        for comparison in summary.parts.comparisons() {
            document.heading(format!("{} in detail", format_title(comparison)));
            document.append(build_details(judgement, comparison, options.full));
        }
    }

    if judgement.comparisons.iter().any(|comparison| comparison.baseline.mode != Mode::Live) {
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

/// Returns the two sides with their exact versions, as `baseline → candidate`, and their route.
pub(crate) fn format_title(comparison: &Comparison) -> String {
    let route =
        comparison.route().map(|route| format!(" on the {route} route")).unwrap_or_default();
    format!("{} → {}{route}", comparison.baseline.title(), comparison.candidate.title())
}

fn build_details(judgement: &Judgement, comparison: &Comparison, full: bool) -> Document {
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
        Some(changes) if full => document.append(build_all_diffs(changes)),
        Some(changes) => document.append(build_change_summary(changes)),
        None => {}
    }

    let max_rows = if full { usize::MAX } else { MAX_SCENARIO_ROWS };
    document.append(build_scenario_table(judgement, comparison, max_rows));
    document.list(comparison.left_out.iter().take(max_rows).map(describe_left_out));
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
fn build_scenario_table(
    judgement: &Judgement,
    comparison: &Comparison,
    max_rows: usize,
) -> Document {
    let blocks = |scenario: &ScenarioTiers| judgement.is_blocked_by_tiers(comparison, scenario);
    let mut scenarios: Vec<&ScenarioTiers> = comparison.scenarios.iter().collect();
    scenarios.sort_by_cached_key(|scenario| Reverse((blocks(scenario), scenario.tier)));
    let shown = max_rows.max(scenarios.partition_point(|scenario| blocks(scenario)));

    let mut header = vec!["scenario", "tier"];
    header.extend(list_column_titles());
    let rows = scenarios
        .iter()
        .take(shown)
        .map(|scenario| build_scenario_row(scenario, comparison.baseline.mode));

    let mut document = Document::default();
    document.table(header, rows);
    if scenarios.len() > shown {
        let hidden = format_count(scenarios.len() - shown, "scenario");
        document.paragraph(format!("--full shows {hidden} more, none worse."));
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
