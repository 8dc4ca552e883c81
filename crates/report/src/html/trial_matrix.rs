//! This module renders the status of every trial in one table. The dashboard also shows this table
//! while a run is in progress.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_analysis::{Side, Status, TrialRow};
use maud::{Markup, html};

use super::links::{Links, Target, render_link};
use super::widgets::{Tone, render_symbol, scrolling};
use crate::numbers::format_count;
use crate::reports::run_summary::{
    describe_outcome, describe_status, format_trial_name, list_trials,
};

const MAX_DRAWN_TRIALS: usize = 5000;

/// This holds the trials of one side, under the names of their scenarios.
type TrialsByScenario<'a> = BTreeMap<&'a str, Vec<&'a TrialRow>>;

/// Renders a table with a row for each scenario, a column for each arm, and a symbol for each
/// trial.
pub fn trial_matrix(sides: &[Side], links: Links) -> Markup {
    let trial_count = list_trials(sides).count();
    if trial_count > MAX_DRAWN_TRIALS {
        return html! { p.note { (format_count(trial_count, "trial")) " are too many to draw." } };
    }
    html! {
        (scrolling(render_table(sides, links)))
        (render_legend(sides))
    }
}

fn render_table(sides: &[Side], links: Links) -> Markup {
    let columns: Vec<TrialsByScenario> = sides.iter().map(Side::by_scenario).collect();
    let scenarios: BTreeSet<&str> = columns.iter().flat_map(BTreeMap::keys).copied().collect();
    html! {
        table.matrix {
            thead {
                tr {
                    th { "scenario" }
                    @for side in sides { th { (side.name) } }
                }
            }
            tbody { @for scenario in scenarios { (render_row(scenario, &columns, links)) } }
        }
    }
}

fn render_row(scenario: &str, columns: &[TrialsByScenario], links: Links) -> Markup {
    html! {
        tr {
            th scope="row" { (scenario) }
            @for column in columns {
                td {
                    @if let Some(trials) = column.get(scenario) {
                        @for trial in trials { (render_trial_symbol(trial, links)) }
                    }
                }
            }
        }
    }
}

fn render_trial_symbol(trial: &TrialRow, links: Links) -> Markup {
    let tooltip = format!("{}: {}", format_trial_name(trial), describe_outcome(trial));
    let class = Tone::from(trial.status).css_class();
    let symbol = html! { span.symbol.(class) role="img" title=(tooltip) {} };
    render_link(links(Target::Trial(trial)).as_deref(), symbol)
}

/// Explains the symbol of each status that occurs in the table.
fn render_legend(sides: &[Side]) -> Markup {
    html! {
        ul.legend {
            @for status in Status::ALL {
                @if sides.iter().any(|side| side.count(status) > 0) {
                    li { (render_symbol(status)) (describe_status(status)) }
                }
            }
        }
    }
}
