//! This module chooses the columns of a comparison's table of scenarios, and formats their cells.
//!
//! The text report and the web page both use it, so they always show the same columns.

use canarygrid_analysis::{Metric, MetricChange, ScenarioTiers, Tier, ToolShift};
use canarygrid_wire::Mode;

use crate::numbers::{UNCHANGED, format_number, format_percent_change, format_rate};

/// These metrics have a column, under these titles.
const METRIC_COLUMNS: [(Metric, &str); 8] = [
    (Metric::ToolCallCount, "calls"),
    (Metric::TokensIn, "tokens in"),
    (Metric::TokensOut, "tokens out"),
    (Metric::CostUsd, "dollars"),
    (Metric::RetryCount, "retries"),
    (Metric::ToolErrors, "errors"),
    (Metric::LatencyMsP50, "p50"),
    (Metric::LatencyMsP95, "p95"),
];

/// This cell shows how one column's value changed in one scenario.
pub(crate) struct ScenarioCell {
    pub(crate) text: String,
    /// The tier is green for a metric that does not count towards the verdict.
    pub(crate) tier: Tier,
}

/// Lists the titles of the columns that show changes.
pub(crate) fn list_column_titles() -> Vec<&'static str> {
    let mut titles = vec!["success", "tool shift"];
    titles.extend(METRIC_COLUMNS.map(|(_, title)| title));
    titles
}

/// Builds one cell for each of [`list_column_titles`]. An unknown cell is `None`.
pub(crate) fn build_cells(scenario: &ScenarioTiers, mode: Mode) -> Vec<Option<ScenarioCell>> {
    let mut cells = vec![
        scenario.success.as_ref().map(build_success_cell),
        scenario.tool_distribution.as_ref().map(build_tool_shift_cell),
    ];
    for (metric, _) in METRIC_COLUMNS {
        let change = scenario.metrics.get(&metric);
        cells.push(change.map(|change| build_metric_cell(metric, change, mode)));
    }
    cells
}

fn build_success_cell(change: &MetricChange) -> ScenarioCell {
    let before = format_rate(change.baseline);
    let after = format_rate(change.candidate);
    let text = if before == after { after } else { format!("{before} → {after}") };
    ScenarioCell { text, tier: change.tier }
}

fn build_tool_shift_cell(shift: &ToolShift) -> ScenarioCell {
    let text =
        if shift.points == 0.0 { UNCHANGED.to_owned() } else { format!("{:.1}", shift.points) };
    ScenarioCell { text, tier: shift.tier }
}

fn build_metric_cell(metric: Metric, change: &MetricChange, mode: Mode) -> ScenarioCell {
    let is_count =
        matches!(metric, Metric::ToolCallCount | Metric::RetryCount | Metric::ToolErrors);
    let text = if is_count { format_both_values(change) } else { format_percent_change(change) };
    let tier = if metric.affects_verdict_in(mode) { change.tier } else { Tier::Green };
    ScenarioCell { text, tier }
}

fn format_both_values(change: &MetricChange) -> String {
    if change.baseline == change.candidate {
        UNCHANGED.to_owned()
    } else {
        format!("{} → {}", format_number(change.baseline), format_number(change.candidate))
    }
}
