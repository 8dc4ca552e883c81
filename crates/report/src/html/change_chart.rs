//! This module holds what the charts in `gate_chart` and `tier_chart` share. Both draw one row for
//! each change, and all their rows use one horizontal axis.

use canarygrid_analysis::Tier;
use maud::{Markup, html};

use super::plot::Axis;
use super::widgets::Tone;

/// A larger change is drawn at the edge, so that one outlier does not make the others too small to
/// see.
const MAX_DRAWN_CHANGE: f64 = 200.0;

/// Builds the horizontal axis for the given changes.
pub(super) fn build_axis(changes: Vec<f64>) -> Axis {
    Axis::covering(changes.into_iter().map(|change| change.min(MAX_DRAWN_CHANGE)))
}

/// Renders one row's grid lines with `drawing` on top, in the colour of `tier`. Screen readers skip
/// it, because the text of the row says the same.
pub(super) fn render_track(axis: Axis, tier: Tier, drawing: Markup) -> Markup {
    html! {
        svg.track.(Tone::from(tier).css_class()) aria-hidden="true" {
            @for tick in axis.ticks() {
                line.rule.zero[tick == 0.0] x1=(axis.x(tick)) x2=(axis.x(tick)) y1="0" y2="100%" {}
            }
            (drawing)
        }
    }
}

/// Renders the labels of the axis, which go below the last row.
pub(super) fn render_axis_labels(axis: Axis, unit: &str) -> Markup {
    html! {
        div.scale aria-hidden="true" {
            svg.track {
                @for tick in axis.ticks() {
                    text.middle x=(axis.x(tick)) y="16" {
                        @if tick == 0.0 { "0" } @else { (format!("{tick:+}{unit}")) }
                    }
                }
            }
        }
    }
}
