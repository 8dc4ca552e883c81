//! What each arm did, without judging it: its tools, its failures and its trials.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_analysis::{Measures, Side, Status, TrialRow};
use canarygrid_transcript::Family;
use maud::{Markup, html};

use super::links::{Links, Target, linked};
use super::parts::{Tone, percentage, scrolling};
use crate::figures::{counted, number, rate};
use crate::trials::{failures_by_reason, outcome, problems, spoken};

const MAX_NAMED_TOOLS: usize = 8;
const MAX_PROBLEMS: usize = 30;
const MAX_MATRIX_TRIALS: usize = 5000;

pub(super) fn tool_mix(sides: &[Side]) -> Markup {
    scrolling(html! {
        table.mix {
            thead { tr {
                th { "arm (calls per trial)" }
                th.drawn { "share of calls" }
                @for family in Family::ALL { th.figure { span.swatch.(family.name()) {} (family.name()) } }
            } }
            tbody { @for side in sides { (mix_row(side)) } }
        }
    })
}

fn mix_row(side: &Side) -> Markup {
    let families = per_trial(side, |measures| &measures.families);
    let total: f64 = families.values().sum();
    let shares = Family::ALL.map(|it| (it, families.get(&it).map_or(0.0, |calls| calls / total)));
    let starts = shares.iter().scan(0.0, |at, (_, share)| Some(std::mem::replace(at, *at + share)));
    let mut tools = Vec::from_iter(per_trial(side, |measures| &measures.tools));
    tools.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let named = tools.iter().map(|(name, calls)| format!("{name} {}", number(*calls)));
    html! {
        tr {
            th scope="row" {
                (side.name) small { (Vec::from_iter(named.take(MAX_NAMED_TOOLS)).join(" · ")) }
            }
            @if total > 0.0 {
                td.drawn { svg aria-hidden="true" {
                    @for ((family, share), start) in shares.iter().zip(starts) {
                        rect.(family.name()) x=(percentage(start)) width=(percentage(*share))
                            height="100%" { title { (family.name()) } }
                    }
                } }
                @for (_, share) in shares { td.figure.muted[share == 0.0] { (rate(share)) } }
            } @else {
                td.muted colspan="6" { "No tool calls are on record." }
            }
        }
    }
}

/// The mean of each count over the scored trials.
fn per_trial<'a, K: Ord + 'a>(
    side: &'a Side,
    counts: fn(&Measures) -> &BTreeMap<K, f64>,
) -> BTreeMap<&'a K, f64> {
    let scored = Vec::from_iter(side.trials.iter().filter(|trial| trial.status.is_scored()));
    let mut means = BTreeMap::new();
    for (key, count) in scored.iter().flat_map(|trial| counts(&trial.measures)) {
        *means.entry(key).or_default() += count / scored.len() as f64;
    }
    means
}

pub(super) fn failures(sides: &[Side], links: Links) -> Markup {
    let mut problems = problems(sides).peekable();
    html! {
        (failures_by_reason(sides))
        @if sides.iter().all(|side| side.count(Status::Failed) == 0) { p.note { "No trial failed." } }
        @if problems.peek().is_some() {
            ul.problems {
                @for trial in problems.by_ref().take(MAX_PROBLEMS) {
                    li {
                        span.symbol.(Tone::from(trial.status).class()) {}
                        div {
                            (linked(links(Target::Trial(trial)).as_deref(), name(trial)))
                            ": " (outcome(trial))
                            small { (trial.detail.as_deref().unwrap_or_default()) }
                        }
                    }
                }
            }
            @if let more @ 1.. = problems.count() { p.note { "And " (more) " more." } }
        }
    }
}

/// A symbol for every trial, by scenario and arm.
pub fn trial_matrix(sides: &[Side], links: Links) -> Markup {
    let count: usize = sides.iter().map(|side| side.trials.len()).sum();
    if count > MAX_MATRIX_TRIALS {
        return html! { p.note { (counted(count, "trial")) " are too many to draw." } };
    }
    let arms = Vec::from_iter(sides.iter().map(Side::by_scenario));
    let scenarios = BTreeSet::from_iter(arms.iter().flat_map(BTreeMap::keys));
    let occurs = |status: &Status| sides.iter().any(|side| side.count(*status) > 0);
    html! {
        (scrolling(html! {
            table.matrix {
                thead { tr { th { "scenario" } @for side in sides { th { (side.name) } } } }
                tbody {
                    @for scenario in scenarios {
                        tr {
                            th scope="row" { (scenario) }
                            @for arm in &arms {
                                td { @for it in arm.get(scenario).into_iter().flatten() { (dot(it, links)) } }
                            }
                        }
                    }
                }
            }
        }))
        ul.legend {
            @for status in Status::ALL.into_iter().filter(occurs) {
                li { span.symbol.(Tone::from(status).class()) {} (spoken(status)) }
            }
        }
    }
}

fn dot(trial: &TrialRow, links: Links) -> Markup {
    let label = format!("{}: {}", name(trial), outcome(trial));
    let dot = html! { span.symbol.(Tone::from(trial.status).class()) role="img" title=(label) {} };
    linked(links(Target::Trial(trial)).as_deref(), dot)
}

pub(super) fn name(trial: &TrialRow) -> String {
    format!("{} on {}, trial {}", trial.arm, trial.scenario, trial.trial)
}
