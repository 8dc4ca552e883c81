//! The grid of scenarios by metrics, in which a cell leads to the trials behind it.

use std::cmp::Reverse;

use canarygrid_analysis::{Comparison, Metric, ScenarioTiers, Side, Status, Tier, TrialRow};
use canarygrid_wire::{Mode, Source};
use maud::{Markup, html};

use super::links::{Links, Target, linked};
use super::parts::{Tone, scrolling};
use crate::comparison::{scenario_columns, scenario_figures};
use crate::figures::{UNKNOWN, counted};

/// Beyond this, only the worst scenarios are listed. The JSON has them all.
const MAX_ROWS: usize = 500;

pub(super) fn grid(comparison: &Comparison, sides: [&Side; 2], links: Links) -> Markup {
    let Comparison { baseline, candidate, scenarios, left_out, .. } = comparison;
    let is_estimated = baseline.tokens_source.max(candidate.tokens_source) == Source::Estimated;
    let table = html! {
        table.grid {
            thead { tr {
                th { "scenario" }
                @for title in scenario_columns() {
                    th.figure { @if is_estimated && title.starts_with("tokens") { "~" } (title) }
                }
            } }
            tbody {
                @for scenario in worst_first(comparison).take(MAX_ROWS) {
                    @let address = exhibits(scenario, sides).and_then(|it| links(Target::Pair(it)));
                    (row(scenario, baseline.mode, address.as_deref()))
                }
            }
        }
    };
    html! {
        @if scenarios.is_empty() {
            p.note { "No scenario has scored trials on both sides." }
        } @else {
            (scrolling(table))
            ul.legend {
                li { span.symbol.bad {} "red" }
                li { span.symbol.warning {} "yellow" }
                li { "= unchanged" }
                li { "? unknown" }
                @if baseline.mode != Mode::Live { li { "Tool latency (p50, p95) does not count" } }
                @if comparison.gate.is_some() {
                    li { "Tiers only describe: live agents turn them red with nothing changed" }
                }
            }
        }
        @if let Some(more @ 1..) = scenarios.len().checked_sub(MAX_ROWS) {
            p.note { (counted(more, "more scenario")) ", none worse, are in the JSON." }
        }
        @if !left_out.is_empty() {
            ul.note {
                @for it in left_out.iter().take(MAX_ROWS) { li { (it.scenario) " is left out: " (it.why) } }
            }
        }
    }
}

fn row(scenario: &ScenarioTiers, mode: Mode, address: Option<&str>) -> Markup {
    html! {
        tr {
            th scope="row" { (linked(address, &scenario.scenario)) }
            @for figure in scenario_figures(scenario, mode) {
                @match figure {
                    None => td.figure.muted { (UNKNOWN) },
                    Some((text, Tier::Green)) => td.figure.muted[text == "="] { (text) },
                    Some((text, tier)) => td.figure.tinted.(Tone::from(tier).class()) {
                        (linked(address, html! {
                            span.symbol role="img" aria-label=(tier.name()) {} (text)
                        }))
                    },
                }
            }
        }
    }
}

pub(super) fn worst_first(comparison: &Comparison) -> impl Iterator<Item = &ScenarioTiers> {
    let mut scenarios = Vec::from_iter(&comparison.scenarios);
    let success_fell = |it: &ScenarioTiers| it.success.is_some_and(|it| it.tier == Tier::Red);
    scenarios.sort_by_key(|scenario| Reverse((scenario.tier, success_fell(scenario))));
    scenarios.into_iter()
}

/// The two trials that best show a scenario's change: where success fell, a pass and a failure,
/// and otherwise each side's median in tokens.
pub(super) fn exhibits<'a>(
    scenario: &ScenarioTiers,
    [baseline, candidate]: [&'a Side; 2],
) -> Option<[&'a TrialRow; 2]> {
    let success_fell = scenario.success.is_some_and(|change| change.tier == Tier::Red);
    let typical = |side: &'a Side, telling: Status| {
        let fits = |trial: &&TrialRow| {
            trial.scenario == scenario.scenario
                && if success_fell { trial.status == telling } else { trial.status.is_scored() }
        };
        let mut trials = Vec::from_iter(side.trials.iter().filter(fits));
        trials.sort_by_key(|trial| trial.measures.get(Metric::TokensIn).map(|it| it as u64));
        trials.get(trials.len() / 2).copied()
    };
    Some([typical(baseline, Status::Passed)?, typical(candidate, Status::Failed)?])
}
