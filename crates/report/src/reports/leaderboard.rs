//! This module builds the report of `canarygrid leaderboard`, which ranks live arms.

use std::collections::BTreeSet;

use canarygrid_analysis::{
    Leaderboard, LeaderboardEntry, Metric, Ranking, ScenarioLength, Tiebreak,
};
use canarygrid_wire::UsageSource;

use super::comparison::describe_left_out;
use crate::document::{Cell, Document};
use crate::numbers::{format_count, format_dollars, format_metric, format_rate};

/// At most this many of the scenarios that were left out are named.
const MAX_LEFT_OUT: usize = 12;

/// Builds the report of a leaderboard: the ranking, the ties, and what limits the ranking.
pub fn leaderboard(board: &Leaderboard) -> Document {
    build_report(board, &[])
}

/// Builds the same report as [`leaderboard`], and also says which ties dollars broke.
pub fn ranking(ranking: &Ranking) -> Document {
    build_report(&ranking.leaderboard, &ranking.tiebreaks)
}

fn build_report(board: &Leaderboard, tiebreaks: &[Tiebreak]) -> Document {
    let scenarios = format_count(board.scenarios, "shared scenario");
    let mut notes = describe_tiebreaks(&board.standings, tiebreaks);
    notes.extend(describe_ties(&board.standings));
    notes.extend(list_caveats(board));

    let mut document = Document::default();
    document.heading(format!("Leaderboard ({scenarios})"));
    document.append(build_ranking_table(board));
    document.append(build_length_table(&board.standings));
    document.list(notes);
    document
}

fn build_ranking_table(board: &Leaderboard) -> Document {
    let pass_at_k = format!("pass@{}", board.k);
    let pass_all_k = format!("pass^{}", board.k);
    let header = [
        "rank",
        "arm",
        "success",
        "95% interval",
        &pass_at_k,
        &pass_all_k,
        "first try",
        "per success",
        "time",
    ];

    let mut document = Document::default();
    document.table(header, board.standings.iter().map(build_ranking_row));
    document
}

fn build_ranking_row(entry: &LeaderboardEntry) -> Vec<Cell> {
    let tie_mark = if entry.tied_with.is_empty() { "" } else { "=" };
    vec![
        Cell::number(format!("{tie_mark}{}", entry.rank)),
        Cell::from(&entry.arm),
        Cell::number(format_rate(entry.success)),
        Cell::number(entry.interval.map(format_rate).join(" to ")),
        Cell::number(format_rate(entry.pass_at_k)),
        Cell::number(format_rate(entry.pass_all_k)),
        Cell::number_or_unknown(entry.first_try.map(format_rate)),
        Cell::number_or_unknown(entry.usd_per_success.map(format_dollars)),
        Cell::number(format_metric(Metric::DurationMs, entry.duration_ms, UsageSource::Unknown)),
    ]
}

/// Builds the table of success by the length of the scenario. It is empty if no length is known.
fn build_length_table(entries: &[LeaderboardEntry]) -> Document {
    let lengths: BTreeSet<ScenarioLength> =
        entries.iter().flat_map(|entry| entry.success_by_length.keys().copied()).collect();

    let mut document = Document::default();
    if !lengths.is_empty() {
        let mut header = vec!["success by length"];
        header.extend(lengths.into_iter().map(ScenarioLength::name));
        document.table(header, entries.iter().map(build_length_row));
    }
    document
}

fn build_length_row(entry: &LeaderboardEntry) -> Vec<Cell> {
    let mut row = vec![Cell::from(&entry.arm)];
    for success in entry.success_by_length.values() {
        row.push(Cell::number(format_rate(*success)));
    }
    row
}

/// Describes the tiebreaks that each arm won.
fn describe_tiebreaks(entries: &[LeaderboardEntry], tiebreaks: &[Tiebreak]) -> Vec<String> {
    let mut notes = Vec::new();
    for entry in entries {
        let won = tiebreaks.iter().filter(|tiebreak| tiebreak.cheaper == entry.arm);
        let dearer: Vec<&str> = won.map(|tiebreak| tiebreak.dearer.as_str()).collect();
        if !dearer.is_empty() {
            notes.push(format!(
                "{} is cheaper than {}: it costs significantly fewer dollars, and the trials show \
                 no difference in success",
                entry.arm,
                dearer.join(" and ")
            ));
        }
    }
    notes
}

/// Describes each tie once, under the arm that is listed first.
fn describe_ties(entries: &[LeaderboardEntry]) -> Vec<String> {
    let mut ties = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let tied_below: Vec<&str> = entries[index + 1..]
            .iter()
            .filter(|other| entry.tied_with.contains(&other.arm))
            .map(|other| other.arm.as_str())
            .collect();
        if !tied_below.is_empty() {
            ties.push(format!(
                "{} is tied with {}: these trials cannot tell them apart",
                entry.arm,
                tied_below.join(" and ")
            ));
        }
    }
    ties
}

fn list_caveats(board: &Leaderboard) -> Vec<String> {
    let mut caveats = Vec::new();

    let mut models: Vec<&str> =
        board.standings.iter().filter_map(|entry| entry.model.as_deref()).collect();
    models.sort_unstable();
    models.dedup();
    if models.len() > 1 {
        caveats.push(format!(
            "the models differ ({}), so this ranks each harness together with its model",
            models.join(", ")
        ));
    }

    for arm in &board.unranked {
        caveats.push(format!("{arm} is not ranked: it has no graded live trial"));
    }

    caveats.extend(board.left_out.iter().take(MAX_LEFT_OUT).map(describe_left_out));
    if board.left_out.len() > MAX_LEFT_OUT {
        caveats.push(format!("and {} more", board.left_out.len() - MAX_LEFT_OUT));
    }
    caveats
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_tied_entry(
        arm: &str,
        tied_with: &str,
        usd_per_success: Option<f64>,
    ) -> LeaderboardEntry {
        LeaderboardEntry {
            arm: arm.into(),
            model: Some(format!("{arm}-model")),
            rank: 1,
            tied_with: vec![tied_with.into()],
            success: 0.8,
            interval: [0.65, 0.9],
            pass_at_k: 1.0,
            pass_all_k: 0.5,
            first_try: Some(0.6),
            usd_per_success,
            duration_ms: Some(61_000.0),
            success_by_length: [(ScenarioLength::Short, 1.0), (ScenarioLength::Long, 0.6)].into(),
        }
    }

    #[test]
    fn ties_and_unknowns_are_shown() {
        let board = Leaderboard {
            scenarios: 8,
            k: 5,
            standings: vec![
                build_tied_entry("a", "b", Some(0.42)),
                build_tied_entry("b", "a", None),
            ],
            unranked: vec!["oracle".into()],
            left_out: Vec::new(),
        };
        insta::assert_snapshot!(leaderboard(&board).to_terminal(false));
    }
}
