//! This module renders the leaderboard on a page. It adds a chart of success against cost to the
//! tables that the text report has.

use canarygrid_analysis::{LeaderboardEntry, Ranking};
use maud::{Markup, html};

use super::plot::{Axis, PlotFrame, choose_series_class};
use crate::numbers::{format_dollars, format_rate};
use crate::reports::leaderboard::ranking;

/// The cost axis reaches this much beyond the highest cost, so that no point lies on the edge.
const COST_AXIS_HEADROOM: f64 = 1.05;

/// An arm that the chart can show, because its cost per success is known.
struct PricedArm<'a> {
    entry: &'a LeaderboardEntry,
    usd_per_success: f64,
}

/// Renders the tables of the leaderboard, and then the chart.
pub(super) fn render_leaderboard(ranked: &Ranking) -> Markup {
    let mut priced = Vec::new();
    let mut unpriced = Vec::new();
    for entry in &ranked.leaderboard.standings {
        match entry.usd_per_success {
            Some(usd_per_success) => priced.push(PricedArm { entry, usd_per_success }),
            None => unpriced.push(&entry.arm),
        }
    }
    html! {
        (ranking(ranked))
        h3 { "Success against cost" }
        @if !priced.is_empty() {
            figure {
                (render_chart(&priced))
                (render_legend(&priced))
                figcaption.note {
                    "Across: dollars per success. Up: success, with its 95% interval. \
                     The upper left is best."
                }
            }
        }
        @for name in unpriced {
            p.note { (name) " is not drawn: its cost per success is unknown." }
        }
    }
}

fn render_chart(arms: &[PricedArm]) -> Markup {
    let cost_axis = Axis::covering(arms.iter().map(|arm| arm.usd_per_success * COST_AXIS_HEADROOM));
    let success_axis = Axis::covering([1.0]);
    let cost_labels: Vec<(f64, String)> =
        cost_axis.ticks().map(|usd| (cost_axis.fraction(usd), format_dollars(usd))).collect();

    let frame = PlotFrame {
        description: "Each arm's success against its cost per success",
        x_labels: &cost_labels,
        y_axis: success_axis,
        format_y: &format_rate,
    };
    frame.render_around(html! {
        @for (index, arm) in arms.iter().enumerate() {
            (render_point(index, arm, cost_axis, success_axis))
        }
    })
}

fn render_point(index: usize, arm: &PricedArm, cost_axis: Axis, success_axis: Axis) -> Markup {
    let x = cost_axis.x(arm.usd_per_success);
    let y = success_axis.y(arm.entry.success);
    let [low, high] = arm.entry.interval.map(|success| success_axis.y(success));
    html! {
        g.point.(choose_series_class(index)) {
            title { (arm.entry.arm) }
            line.whisker x1=(x) x2=(x) y1=(low) y2=(high) {}
            circle cx=(x) cy=(y) r="10" {}
            text.middle x=(x) y=(y) dy="4" { (choose_letter(index)) }
        }
    }
}

fn render_legend(arms: &[PricedArm]) -> Markup {
    html! {
        ul.legend {
            @for (index, arm) in arms.iter().enumerate() {
                li {
                    span.key.(choose_series_class(index)) { (choose_letter(index)) }
                    (arm.entry.arm)
                }
            }
        }
    }
}

/// Points are labelled with letters, because the names of the arms would overlap.
fn choose_letter(index: usize) -> char {
    ('A'..='Z').cycle().nth(index).unwrap_or('?')
}
