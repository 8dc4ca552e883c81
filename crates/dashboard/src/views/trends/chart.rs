//! This module turns the history of a series into a [`LineChart`], which `canarygrid-report` draws.
//! The chart has one line for each arm, and one mark for each release or change of the setup.

use canarygrid_report::html::{Line, LineChart, Mark, Point};
use jiff::{SignedDuration, Timestamp};

use super::history::{SeriesChange, SeriesHistory, TrendMetric, creation_time};
use crate::overview::{ArmOverview, RunOverview};
use crate::views::addresses::{Address, RunAddress};

/// If the runs cover at most this long, the labels of the time axis show the time of day.
const MAX_SPAN_WITH_TIME_OF_DAY: SignedDuration = SignedDuration::from_hours(48);

/// The size of a chart decides how much detail it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ChartSize {
    /// The chart has three dates on its axis, and each point links to its run.
    Large,
    /// The chart has two dates on its axis, and no links.
    Small,
}

/// The horizontal axis of a chart, which reaches from the first run to the last.
#[derive(Clone, Copy)]
struct TimeAxis {
    start: Timestamp,
    span: SignedDuration,
}

impl TimeAxis {
    fn covering(runs: &[RunOverview]) -> Self {
        let start = runs.first().map(creation_time).unwrap_or_default();
        let end = runs.last().map(creation_time).unwrap_or_default();
        Self { start, span: end.duration_since(start) }
    }

    /// Returns the position of `time`, from 0 at the first run to 1 at the last.
    fn fraction(self, time: Timestamp) -> f64 {
        let nonzero_span = self.span.max(SignedDuration::from_millis(1));
        time.duration_since(self.start).div_duration_f64(nonzero_span)
    }

    /// Returns the label for the time at this position, which is from 0 to 1.
    fn format_label(self, position: f64) -> String {
        let pattern = if self.span > MAX_SPAN_WITH_TIME_OF_DAY { "%F" } else { "%b %-d %H:%M" };
        let time = self.start + self.span.mul_f64(position);
        time.strftime(pattern).to_string()
    }
}

/// Builds the chart of one metric.
pub(super) fn build_chart(
    history: &SeriesHistory,
    metric: TrendMetric,
    size: ChartSize,
) -> LineChart {
    let axis = TimeAxis::covering(&history.runs);
    let label_positions: &[f64] = match size {
        ChartSize::Large => &[0.0, 0.5, 1.0],
        ChartSize::Small => &[0.0, 1.0],
    };
    let dates = label_positions.iter().map(|&position| (position, axis.format_label(position)));
    let tokens_source = history.tokens_source();

    LineChart {
        description: format!("{} in each run", metric.name()),
        lines: build_lines(&history.runs, metric, size, axis),
        marks: history.changes.iter().map(|change| build_mark(change, axis)).collect(),
        dates: dates.collect(),
        write: Box::new(move |value| metric.format_value(value, tokens_source)),
    }
}

/// Builds one line for each arm of the latest run.
///
/// An arm is followed through the runs by its position and not by its name, because the name of a
/// schedule's arm can change when the arm is pinned to a new version.
fn build_lines(
    runs: &[RunOverview],
    metric: TrendMetric,
    size: ChartSize,
    axis: TimeAxis,
) -> Vec<Line> {
    let Some(latest_run) = runs.last() else {
        return Vec::new();
    };

    let mut lines = Vec::new();
    for (arm_index, latest_arm) in latest_run.arms.iter().enumerate() {
        let mut points = Vec::new();
        for run in runs {
            let arm = run.arms.get(arm_index);
            let link = match size {
                ChartSize::Large => arm.and_then(|arm| build_link(run, arm, metric)),
                ChartSize::Small => None,
            };
            let value = arm.and_then(|arm| metric.read_value(arm));
            points.push(Point { at: axis.fraction(creation_time(run)), value, link });
        }
        lines.push(Line { name: latest_arm.name.clone(), points });
    }
    lines
}

/// Returns the URL of the run and the tooltip for one point, or `None` if its value is unknown.
fn build_link(
    run: &RunOverview,
    arm: &ArmOverview,
    metric: TrendMetric,
) -> Option<(String, String)> {
    let run_name = &run.entry.name;
    let value = metric.format_value(metric.read_value(arm)?, arm.tokens_source);
    let tooltip = format!("{value}: {} in {run_name}", arm.format_title());
    Some((RunAddress { run: run_name.clone() }.href(), tooltip))
}

fn build_mark(change: &SeriesChange, axis: TimeAxis) -> Mark {
    let label = change.version.as_deref().unwrap_or("setup");
    Mark { at: axis.fraction(change.at), label: label.to_owned() }
}
