//! The report that ranks live arms.

use std::collections::BTreeSet;

use canarygrid_analysis::{Leaderboard, Length, Metric, Standing};
use canarygrid_wire::Source;

use crate::figures::{counted, dollars, measure, or_unknown, rate};
use crate::{Cell, Document};

const MAX_LEFT_OUT: usize = 12;

pub fn leaderboard(board: &Leaderboard) -> Document {
    let Leaderboard { k, standings, .. } = board;
    let mut document = Document::default();
    document.heading(format!("Leaderboard ({})", counted(board.scenarios, "shared scenario")));
    let (any, all) = (format!("pass@{k}"), format!("pass^{k}"));
    document.table(
        ["rank", "arm", "success", "95% interval", &any, &all, "first try", "per success", "time"],
        standings.iter().map(row),
    );

    let lengths =
        BTreeSet::from_iter(standings.iter().flat_map(|arm| arm.success_by_length.keys().copied()));
    if !lengths.is_empty() {
        let rows = standings.iter().map(|arm| {
            let rates = arm.success_by_length.values().map(|success| Cell::figure(rate(*success)));
            [arm.arm.as_str().into()].into_iter().chain(rates).collect()
        });
        document.table(
            ["success by length"].into_iter().chain(lengths.into_iter().map(Length::name)),
            rows,
        );
    }
    document.list(ties(standings).chain(caveats(board)));
    document
}

fn row(standing: &Standing) -> Vec<Cell> {
    let tie = if standing.tied_with.is_empty() { "" } else { "=" };
    vec![
        Cell::figure(format!("{tie}{}", standing.rank)),
        standing.arm.as_str().into(),
        Cell::figure(rate(standing.success)),
        Cell::figure(standing.interval.map(rate).join(" to ")),
        Cell::figure(rate(standing.pass_at_k)),
        Cell::figure(rate(standing.pass_all_k)),
        or_unknown(standing.first_try.map(rate)),
        or_unknown(standing.usd_per_success.map(dollars)),
        measure(Metric::DurationMs, standing.duration_ms, Source::Unknown),
    ]
}

/// Each tie once, from the side of the arm that is listed first.
fn ties(standings: &[Standing]) -> impl Iterator<Item = String> {
    standings.iter().enumerate().filter_map(|(position, standing)| {
        let below = standings[position + 1..].iter().map(|other| other.arm.clone());
        let tied = Vec::from_iter(below.filter(|other| standing.tied_with.contains(other)));
        (!tied.is_empty()).then(|| {
            format!(
                "{} is tied with {}: these trials cannot tell them apart",
                standing.arm,
                tied.join(" and ")
            )
        })
    })
}

fn caveats(board: &Leaderboard) -> impl Iterator<Item = String> {
    let models = BTreeSet::from_iter(board.standings.iter().filter_map(|arm| arm.model.as_deref()));
    let confounded = (models.len() > 1).then(|| {
        let models = Vec::from_iter(models).join(", ");
        format!("the models differ ({models}), so this ranks each harness together with its model")
    });
    let unranked = board
        .unranked
        .iter()
        .map(|arm| format!("{arm} is not ranked: it has no graded live trial"));
    let left_out = board.left_out.iter().take(MAX_LEFT_OUT);
    let left_out =
        left_out.map(|left_out| format!("{} is left out: {}", left_out.scenario, left_out.why));
    let more = board.left_out.len().checked_sub(MAX_LEFT_OUT).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more"));
    confounded.into_iter().chain(unranked).chain(left_out).chain(more)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_and_unknowns_are_shown() {
        let standing = |arm: &str, rival: &str, usd_per_success| Standing {
            arm: arm.into(),
            model: Some(format!("{arm}-model")),
            rank: 1,
            tied_with: vec![rival.into()],
            success: 0.8,
            interval: [0.65, 0.9],
            pass_at_k: 1.0,
            pass_all_k: 0.5,
            first_try: Some(0.6),
            usd_per_success,
            duration_ms: Some(61_000.0),
            success_by_length: [(Length::Short, 1.0), (Length::Long, 0.6)].into(),
        };
        let board = Leaderboard {
            scenarios: 8,
            k: 5,
            standings: vec![standing("a", "b", Some(0.42)), standing("b", "a", None)],
            unranked: vec!["oracle".into()],
            left_out: Vec::new(),
        };
        insta::assert_snapshot!(leaderboard(&board).to_terminal(false));
    }
}
