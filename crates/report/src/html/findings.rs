//! The report: the verdicts, each comparison in full, and then each arm by itself.

use canarygrid_analysis::{Comparison, Side};
use canarygrid_evidence::Findings;
use canarygrid_wire::{Mode, Source};
use maud::{Markup, html};

use super::arms::{failures, tool_mix, trial_matrix};
use super::effects::effects;
use super::inside::inside;
use super::links::Links;
use super::parts::{Tone, mode_label};
use super::ranking::ranking;
use super::scenarios::grid;
use crate::Ruling;
use crate::comparison::{key_points, title};
use crate::figures::counted;
use crate::trials::{arm_means, tally};

pub fn findings(findings: &Findings, links: Links) -> Markup {
    let Findings { sides, leaderboard, .. } = findings;
    let comparisons = || (1..).zip(findings.comparisons());
    html! {
        div.verdicts { @for (number, (comparison, _)) in comparisons() { (verdict(number, comparison)) } }
        (provenance(sides))
        @if let Some(board) = leaderboard { section #leaderboard { (ranking(board)) } }
        @for (number, (comparison, sides)) in comparisons() { (detail(number, comparison, sides, links)) }
        section #arms {
            h2 { "Arms" }
            (arm_means(sides))
            h3 { "Tool mix" }
            (tool_mix(sides))
        }
        section #trials {
            h2 { (tally(sides)) }
            (trial_matrix(sides, links))
            h3 { "Failures" }
            (failures(sides, links))
        }
    }
}

fn verdict(number: usize, comparison: &Comparison) -> Markup {
    let ruling = Ruling::of(comparison);
    let [baseline, candidate] =
        [&comparison.baseline, &comparison.candidate].map(|arm| html! { b { (arm.name) } });
    html! {
        article.verdict.(Tone::from(ruling).class()) {
            p.labels {
                (ruling)
                span.tag { (counted(comparison.scenarios.len(), "scenario")) }
                (mode_label(comparison.baseline.mode))
            }
            p.sentence {
                @match ruling {
                    Ruling::Pass => { (candidate) " shows no regression from " (baseline) "." },
                    Ruling::Inconclusive => {
                        "These trials cannot tell whether " (candidate) " may replace " (baseline) "."
                    },
                    Ruling::Different => { (candidate) " works differently from " (baseline) "." },
                    Ruling::Regression => { (candidate) " is a regression from " (baseline) "." },
                }
            }
            ul { @for point in key_points(comparison) { li { (point) } } }
            p.onward {
                a href={ "#scenarios-" (number) } { "Scenarios" }
                @if let Some(changes @ [_, ..]) = comparison.changes.as_deref() {
                    a href={ "#" (inside_id(number)) } {
                        (counted(changes.len(), "change")) " inside the harness"
                    }
                }
            }
        }
    }
}

/// Says once how far the figures can be trusted.
fn provenance(sides: &[Side]) -> Markup {
    let trials = || sides.iter().flat_map(|side| &side.trials);
    let is_fixed = trials().any(|trial| trial.mode != Mode::Live);
    let is_estimated = trials().any(|trial| trial.measures.tokens_source == Source::Estimated);
    html! {
        @if is_fixed || is_estimated {
            p.note.provenance {
                @if is_fixed {
                    "The model's replies were scripted or replayed, so these figures show a harness's \
                     overhead and mechanics, never its skill. "
                }
                @if is_estimated { "A ~ marks an estimate." }
            }
        }
    }
}

fn detail(number: usize, comparison: &Comparison, sides: [&Side; 2], links: Links) -> Markup {
    html! {
        section {
            h2 { (title(comparison)) " " (Ruling::of(comparison)) }
            h3 { @if comparison.gate.is_some() { "Effects against the margins" } @else { "Mean per trial" } }
            (effects(comparison))
            h3 id={ "scenarios-" (number) } { "By scenario" }
            (grid(comparison, sides, links))
            h3 id=(inside_id(number)) { "What changed inside the harness" }
            @let changes = inside(comparison.changes.as_deref());
            @if comparison.baseline.harness == comparison.candidate.harness || comparison.changes.is_none() {
                (changes)
            } @else {
                details.more { summary { "Two harnesses differ in nearly everything. Show it all" } (changes) }
            }
        }
    }
}

/// For the comparison with this number, counted from 1.
pub(super) fn inside_id(number: usize) -> String {
    format!("inside-{number}")
}
