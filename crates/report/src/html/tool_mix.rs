//! This module renders the table that shows how each arm's tool calls are divided among the tool
//! families, such as reading, editing and running shell commands.

use std::collections::BTreeMap;

use canarygrid_analysis::{Measures, Side, TrialRow};
use canarygrid_transcript::Family;
use maud::{Markup, html};

use super::plot::format_svg_length;
use super::widgets::scrolling;
use crate::numbers::{format_number, format_rate};

/// At most this many of an arm's tools are named below the name of the arm.
const MAX_NAMED_TOOLS: usize = 8;

/// The part of an arm's tool calls that belongs to one family.
struct FamilyShare {
    family: Family,
    /// The share is a fraction from 0 to 1.
    share: f64,
    /// This is the sum of the shares before this one, which is where its part of the bar starts.
    start: f64,
}

/// Renders the table, with one row for each side.
pub(super) fn render_tool_mix(sides: &[Side]) -> Markup {
    scrolling(html! {
        table.mix {
            thead {
                tr {
                    th { "arm (calls per trial)" }
                    th.drawn { "share of calls" }
                    @for family in Family::ALL {
                        th.figure { span.swatch.(family.name()) {} (family.name()) }
                    }
                }
            }
            tbody { @for side in sides { (render_row(side)) } }
        }
    })
}

fn render_row(side: &Side) -> Markup {
    html! {
        tr {
            th scope="row" { (side.name) small { (describe_most_used_tools(side)) } }
            @if let Some(shares) = calculate_family_shares(side) {
                td.drawn { (render_stacked_bar(&shares)) }
                @for part in shares {
                    td.figure.muted[part.share == 0.0] { (format_rate(part.share)) }
                }
            } @else {
                td.muted colspan="6" { "No tool calls are on record." }
            }
        }
    }
}

fn render_stacked_bar(shares: &[FamilyShare]) -> Markup {
    html! {
        svg aria-hidden="true" {
            @for part in shares {
                @let x = format_svg_length(part.start);
                @let width = format_svg_length(part.share);
                rect.(part.family.name()) x=(x) width=(width) height="100%" {
                    title { (part.family.name()) }
                }
            }
        }
    }
}

/// Returns the share of every family, or `None` if the side has no tool calls.
fn calculate_family_shares(side: &Side) -> Option<Vec<FamilyShare>> {
    let calls_by_family = calculate_mean_counts(side, |measures| &measures.families);
    let total: f64 = calls_by_family.values().sum();
    let has_calls = total > 0.0;
    if !has_calls {
        return None;
    }

    let mut shares = Vec::new();
    let mut start = 0.0;
    for family in Family::ALL {
        let share = calls_by_family.get(&family).map_or(0.0, |calls| calls / total);
        shares.push(FamilyShare { family, share, start });
        start += share;
    }
    Some(shares)
}

/// Returns the most used tools with their calls per trial, such as `Read 4.5 · Bash 2`.
fn describe_most_used_tools(side: &Side) -> String {
    let mut tools: Vec<(&String, f64)> =
        calculate_mean_counts(side, |measures| &measures.tools).into_iter().collect();
    tools.sort_by(|(_, left_calls), (_, right_calls)| right_calls.total_cmp(left_calls));

    let descriptions: Vec<String> = tools
        .into_iter()
        .take(MAX_NAMED_TOOLS)
        .map(|(name, calls)| format!("{name} {}", format_number(calls)))
        .collect();
    descriptions.join(" · ")
}

/// Returns the mean of each count over the side's scored trials. `select_counts` chooses which
/// counts of a trial are used.
fn calculate_mean_counts<'a, Key: Ord + 'a>(
    side: &'a Side,
    select_counts: fn(&Measures) -> &BTreeMap<Key, f64>,
) -> BTreeMap<&'a Key, f64> {
    let scored: Vec<&TrialRow> =
        side.trials.iter().filter(|trial| trial.status.is_scored()).collect();

    let mut means = BTreeMap::new();
    for trial in &scored {
        for (key, count) in select_counts(&trial.measures) {
            *means.entry(key).or_default() += count / scored.len() as f64;
        }
    }
    means
}
