//! This module chooses the columns of a comparison's table of scenarios, and formats their figures.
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

/// This says how one measure changed in one scenario.
pub(crate) struct ScenarioFigure {
    pub(crate) text: String,
    /// The tier is green for a metric that does not count towards the verdict.
    pub(crate) tier: Tier,
}

/// Lists the titles of the columns that hold figures.
pub(crate) fn list_column_titles() -> Vec<&'static str> {
    let mut titles = vec!["success", "tool shift"];
    titles.extend(METRIC_COLUMNS.map(|(_, title)| title));
    titles
}

/// Builds one figure for each of [`list_column_titles`]. An unknown figure is `None`.
pub(crate) fn build_figures(scenario: &ScenarioTiers, mode: Mode) -> Vec<Option<ScenarioFigure>> {
    let mut figures = vec![
        scenario.success.as_ref().map(build_success_figure),
        scenario.tool_distribution.as_ref().map(build_tool_shift_figure),
    ];
    for (metric, _) in METRIC_COLUMNS {
        let change = scenario.metrics.get(&metric);
        figures.push(change.map(|change| build_metric_figure(metric, change, mode)));
    }
    figures
}

fn build_success_figure(change: &MetricChange) -> ScenarioFigure {
    let before = format_rate(change.baseline);
    let after = format_rate(change.candidate);
    let text = if before == after { after } else { format!("{before} → {after}") };
    ScenarioFigure { text, tier: change.tier }
}

fn build_tool_shift_figure(shift: &ToolShift) -> ScenarioFigure {
    let text =
        if shift.points == 0.0 { UNCHANGED.to_owned() } else { format!("{:.1}", shift.points) };
    ScenarioFigure { text, tier: shift.tier }
}

fn build_metric_figure(metric: Metric, change: &MetricChange, mode: Mode) -> ScenarioFigure {
    let is_count =
        matches!(metric, Metric::ToolCallCount | Metric::RetryCount | Metric::ToolErrors);
    let text = if is_count { format_both_values(change) } else { format_percent_change(change) };
    let tier = if metric.counts_in(mode) { change.tier } else { Tier::Green };
    ScenarioFigure { text, tier }
}

fn format_both_values(change: &MetricChange) -> String {
    if change.baseline == change.candidate {
        UNCHANGED.to_owned()
    } else {
        format!("{} → {}", format_number(change.baseline), format_number(change.candidate))
    }
}
