//! This module draws the gate checks of a comparison.
//!
//! Each row shows the measured change with its confidence interval, the margin within which it
//! passes, and the limit from which it blocks.

use canarygrid_analysis::{Effect, GateResult, Measure};
use maud::{Markup, html};

use super::change_chart::{build_axis, render_axis_labels, render_track};
use super::plot::{Axis, format_svg_length};
use super::widgets::{badge, render_note};
use crate::reports::gate::{
    build_gate_section, describe_finding, format_change, format_interval, format_interval_coverage,
    select_shown_effects,
};

/// Renders the chart, its legend, and a closed table of the exact numbers.
pub(super) fn render_gate_chart(gate: &GateResult) -> Markup {
    if gate.effects.is_empty() {
        return render_note("The gate had nothing to check.");
    }
    let axis = build_axis(list_drawn_values(gate));
    html! {
        div.effects {
            @for effect in select_shown_effects(gate) { (render_row(effect, axis)) }
            (render_axis_labels(axis, ""))
        }
        (render_legend(gate))
        details.more {
            summary { "Bounds and p-values" }
            (build_gate_section(gate))
        }
    }
}

/// Lists the values that the axis must cover.
fn list_drawn_values(gate: &GateResult) -> Vec<f64> {
    let mut values = Vec::new();
    for effect in select_shown_effects(gate) {
        let widest_limit = effect.blocks_at.max(effect.margin.unwrap_or(0.0));
        values.extend(find_range_within(effect, widest_limit));
        values.extend(find_possible_range(effect));
    }
    values.retain(|value| value.is_finite());
    values
}

fn render_row(effect: &Effect, axis: Axis) -> Markup {
    let (finding, tier) = describe_finding(effect);
    html! {
        div {
            span.what {
                code { (effect.measure.name()) }
                small { (effect.scenario.as_deref().unwrap_or("whole suite")) }
            }
            span.figure {
                (format_change(effect))
                @if let Some(interval) = effect.interval { small { (format_interval(interval)) } }
            }
            (render_track(axis, tier, draw_effect(effect, axis)))
            (badge(tier, finding))
        }
    }
}

/// Draws the margin as a band, each blocking limit as a line, and the change as a dot on its
/// interval.
fn draw_effect(effect: &Effect, axis: Axis) -> Markup {
    let [low, high] = find_possible_range(effect);
    html! {
        @if let Some(margin) = effect.margin {
            @let [from, to] = find_range_within(effect, margin);
            @let width = format_svg_length(axis.fraction(to) - axis.fraction(from));
            rect.margin x=(axis.x(from)) width=(width) y="12%" height="76%" {}
        }
        @for limit in find_range_within(effect, effect.blocks_at) {
            @if limit.is_finite() && limit != 0.0 {
                line.limit x1=(axis.x(limit)) x2=(axis.x(limit)) y1="12%" y2="88%" {}
            }
        }
        line.whisker x1=(axis.x(low)) x2=(axis.x(high)) y1="50%" y2="50%" {}
        circle cx=(axis.x(effect.change)) cy="50%" r="5" {}
    }
}

fn render_legend(gate: &GateResult) -> Markup {
    html! {
        ul.legend {
            li {
                svg.sample aria-hidden="true" { path d="M0 6H28" {} circle cx="14" cy="6" r="4" {} }
                "change, with its " (format_interval_coverage(gate)) "% interval"
            }
            li {
                svg.sample aria-hidden="true" { rect.margin width="28" height="12" {} }
                "margin: a pass needs the interval inside"
            }
            li {
                svg.sample.narrow aria-hidden="true" { line.limit x1="4" x2="4" y1="-2" y2="14" {} }
                "blocks from here, if significant"
            }
        }
    }
}

/// Returns the lowest and the highest change that the trials leave possible.
fn find_possible_range(effect: &Effect) -> [f64; 2] {
    match (effect.interval, effect.bound) {
        (Some(interval), _) => interval,
        // The tool mix has an upper bound, but no lower one.
        (None, Some(bound)) if effect.measure == Measure::Mix => [effect.change, bound],
        (None, _) => [effect.change, effect.change],
    }
}

/// Returns the lowest and the highest change that stay within `limit`. An end is infinite if the
/// gate accepts any change in that direction.
fn find_range_within(effect: &Effect, limit: f64) -> [f64; 2] {
    match effect.measure {
        Measure::Success => [-limit, f64::INFINITY],
        Measure::Mix => [0.0, limit],
        // Where a fall counts, it counts as much as the rise that would undo it. For example, a
        // limit of +25% also limits a fall to -20%.
        Measure::Cost(_) if effect.is_two_sided() => [-100.0 * limit / (100.0 + limit), limit],
        Measure::Cost(_) => [f64::NEG_INFINITY, limit],
    }
}
