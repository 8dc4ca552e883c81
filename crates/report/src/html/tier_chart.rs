//! This module draws how each metric changed over the whole suite, as bars in the colours of their
//! tiers. A page shows this chart when the comparison has no gate result.

use canarygrid_analysis::{Comparison, Metric, MetricChange};
use maud::{Markup, html};

use super::change_chart::{build_axis, render_axis_labels, render_track};
use super::plot::{Axis, format_svg_length};
use super::widgets::{badge, render_note};
use crate::numbers::{format_metric, format_percent_change};

/// The axis always covers this range of percentages, so that a small change looks small.
const MIN_AXIS_RANGE: [f64; 2] = [-10.0, 10.0];

/// Renders one row for each metric that counts towards the verdict.
pub(super) fn render_tier_chart(comparison: &Comparison) -> Markup {
    if comparison.suite.is_empty() {
        return render_note("No metric is known on both sides.");
    }

    let mode = comparison.baseline.mode;
    let changes: Vec<(&Metric, &MetricChange)> =
        comparison.suite.iter().filter(|(metric, _)| metric.affects_verdict_in(mode)).collect();
    let mut percents: Vec<f64> = changes.iter().filter_map(|(_, change)| change.percent).collect();
    percents.extend(MIN_AXIS_RANGE);
    let axis = build_axis(percents);

    html! {
        div.effects.tiers {
            @for (metric, change) in changes { (render_row(comparison, *metric, change, axis)) }
            (render_axis_labels(axis, "%"))
        }
    }
}

fn render_row(
    comparison: &Comparison,
    metric: Metric,
    change: &MetricChange,
    axis: Axis,
) -> Markup {
    let before = format_metric(metric, Some(change.baseline), comparison.baseline.tokens_source);
    let after = format_metric(metric, Some(change.candidate), comparison.candidate.tokens_source);
    html! {
        div {
            span.what {
                code { (metric.name()) }
                small { (before) " → " (after) }
            }
            span.figure { (format_percent_change(change)) }
            (render_track(axis, change.tier, draw_bar(change, axis)))
            (badge(change.tier, change.tier.name()))
        }
    }
}

/// Draws a bar from zero to the change. A rise from zero has no percentage, so its bar is empty.
fn draw_bar(change: &MetricChange, axis: Axis) -> Markup {
    let zero = axis.fraction(0.0);
    let end = axis.fraction(change.percent.unwrap_or(0.0));
    let x = format_svg_length(zero.min(end));
    let width = format_svg_length((end - zero).abs());
    html! { rect x=(x) width=(width) y="30%" height="40%" rx="2" {} }
}
