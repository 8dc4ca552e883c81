//! This module renders the table of a comparison that has a row for each scenario and a column for
//! each measure. A row links to two trials that show its change side by side.

use canarygrid_analysis::{Comparison, ScenarioTiers, Side, Tier};
use canarygrid_wire::{Mode, UsageSource};
use maud::{Markup, html};

use super::example_trials::{choose_example_trials, sort_scenarios_worst_first};
use super::links::{Links, Target, render_link};
use super::widgets::{Tone, render_note, render_symbol, scrolling};
use crate::numbers::{UNCHANGED, UNKNOWN, format_count};
use crate::reports::comparison::describe_left_out;
use crate::reports::scenario_cells::{ScenarioCell, build_cells, list_column_titles};

/// If there are more scenarios than this, only the worst are listed. The JSON has them all.
const MAX_ROWS: usize = 500;

/// Renders the table with its legend, and then the scenarios that were left out of the comparison.
pub(super) fn render_scenario_table(
    comparison: &Comparison,
    sides: [&Side; 2],
    links: Links,
) -> Markup {
    let hidden = comparison.scenarios.len().saturating_sub(MAX_ROWS);
    html! {
        @if comparison.scenarios.is_empty() {
            (render_note("No scenario has scored trials on both sides."))
        } @else {
            (scrolling(render_table(comparison, sides, links)))
            (render_legend(comparison))
        }
        @if hidden > 0 {
            p.note { (format_count(hidden, "more scenario")) ", none worse, are in the JSON." }
        }
        @if !comparison.left_out.is_empty() {
            ul.note {
                @for left_out in comparison.left_out.iter().take(MAX_ROWS) {
                    li { (describe_left_out(left_out)) }
                }
            }
        }
    }
}

fn render_table(comparison: &Comparison, sides: [&Side; 2], links: Links) -> Markup {
    let scenarios = sort_scenarios_worst_first(comparison);
    html! {
        table.grid {
            thead { (render_header(comparison)) }
            tbody {
                @for scenario in scenarios.into_iter().take(MAX_ROWS) {
                    (render_row(scenario, comparison.baseline.mode, sides, links))
                }
            }
        }
    }
}

fn render_header(comparison: &Comparison) -> Markup {
    let least_exact_source =
        comparison.baseline.tokens_source.max(comparison.candidate.tokens_source);
    let has_estimates = least_exact_source == UsageSource::Estimated;
    html! {
        tr {
            th { "scenario" }
            @for title in list_column_titles() {
                th.figure {
                    @if has_estimates && (title.starts_with("tokens") || title == "dollars") { "~" }
                    (title)
                }
            }
        }
    }
}

fn render_row(scenario: &ScenarioTiers, mode: Mode, sides: [&Side; 2], links: Links) -> Markup {
    let examples = choose_example_trials(scenario, sides);
    let address = examples.and_then(|trials| links(Target::Pair(trials)));
    html! {
        tr {
            th scope="row" { (render_link(address.as_deref(), &scenario.scenario)) }
            @for cell in build_cells(scenario, mode) {
                (render_cell(cell, address.as_deref()))
            }
        }
    }
}

/// Renders one cell. A yellow or red one is coloured, and links to `address`.
fn render_cell(cell: Option<ScenarioCell>, address: Option<&str>) -> Markup {
    let Some(ScenarioCell { text, tier }) = cell else {
        return html! { td.figure.muted { (UNKNOWN) } };
    };
    if tier == Tier::Green {
        return html! { td.figure.muted[text == UNCHANGED] { (text) } };
    }

    let content = html! { span.symbol role="img" aria-label=(tier.name()) {} (text) };
    html! { td.figure.tinted.(Tone::from(tier).css_class()) { (render_link(address, content)) } }
}

fn render_legend(comparison: &Comparison) -> Markup {
    html! {
        ul.legend {
            li { (render_symbol(Tier::Red)) "red" }
            li { (render_symbol(Tier::Yellow)) "yellow" }
            li { "= unchanged" }
            li { "? unknown" }
            @if comparison.baseline.mode != Mode::Live {
                li { "Tool latency (p50, p95) does not count" }
            }
            @if comparison.gate.is_some() {
                li { "Tiers only describe: live agents turn them red with nothing changed" }
            }
        }
    }
}
