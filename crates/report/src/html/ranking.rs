//! The leaderboard, and success against cost.

use canarygrid_analysis::{Leaderboard, Standing};
use maud::{Markup, html};

use super::plot::{Axis, frame, series};
use crate::figures::{dollars, rate};
use crate::leaderboard;

pub(super) fn ranking(board: &Leaderboard) -> Markup {
    let (priced, unpriced): (Vec<&Standing>, Vec<_>) =
        board.standings.iter().partition(|standing| standing.usd_per_success.is_some());
    html! {
        (leaderboard(board))
        h3 { "Success against cost" }
        @if !priced.is_empty() { (scatter(&priced)) }
        @for standing in unpriced {
            p.note { (standing.arm) " is not drawn: its cost per success is unknown." }
        }
    }
}

/// Points are lettered, as names would run into each other.
fn scatter(standings: &[&Standing]) -> Markup {
    let cost = |standing: &Standing| standing.usd_per_success.unwrap_or_default();
    let costs = Axis::covering(standings.iter().map(|standing| cost(standing) * 1.05));
    let rates = Axis::covering([1.0]);
    let points = html! {
        @for (position, standing) in standings.iter().enumerate() {
            @let (x, y) = (costs.x(cost(standing)), rates.y(standing.success));
            @let [low, high] = standing.interval.map(|end| rates.y(end));
            g.point.(series(position)) {
                title { (standing.arm) }
                line.whisker x1=(x) x2=(x) y1=(low) y2=(high) {}
                circle cx=(x) cy=(y) r="10" {}
                text.middle x=(x) y=(y) dy="4" { (letter(position)) }
            }
        }
    };
    let ticks = costs.ticks().map(|tick| (costs.share(tick), dollars(tick)));
    html! {
        figure {
            (frame("Each arm's success against its cost per success", ticks, rates, &rate, points))
            ul.legend {
                @for (position, standing) in standings.iter().enumerate() {
                    li { span.key.(series(position)) { (letter(position)) } (standing.arm) }
                }
            }
            figcaption.note {
                "Across: dollars per success. Up: success, with its 95% interval. The upper left is best."
            }
        }
    }
}

fn letter(position: usize) -> char {
    ('A'..='Z').cycle().nth(position).unwrap_or('?')
}
