//! The suite's changes on one axis: the gate's against its margins, or else the tiers'.

use canarygrid_analysis::{Comparison, Effect, GateResult, Measure, Metric, Tier};
use maud::{Markup, html};

use super::parts::{Tone, badge, percentage};
use super::plot::Axis;
use crate::figures::percent;
use crate::gate::{MAX_ROWS, change, coverage, finding, gate_section};
use crate::{Document, Reading};

/// A larger change runs to the edge, so that one outlier does not flatten the rest.
const MAX_DRAWN: f64 = 200.0;

pub(super) fn effects(comparison: &Comparison) -> Markup {
    match &comparison.gate {
        Some(gate) if gate.effects.is_empty() => {
            html! { p.note { "The gate had nothing to check." } }
        }
        Some(gate) => against_margins(gate),
        None if comparison.suite.is_empty() => {
            html! { p.note { "No metric is known on both sides." } }
        }
        None => against_tiers(comparison),
    }
}

fn against_margins(gate: &GateResult) -> Markup {
    let effects = || gate.effects.iter().take(MAX_ROWS);
    let drawn = effects().flat_map(|effect| {
        let limits = harmless(effect, effect.blocks_at.max(effect.margin.unwrap_or(0.0)));
        limits.into_iter().chain(reach(effect)).filter(|value| value.is_finite())
    });
    let axis = axis(drawn);
    let mut figures = Document::default();
    gate_section(&mut figures, gate);
    html! {
        div.effects {
            @for effect in effects() {
                @let (name, tier) = finding(effect);
                div {
                    span.what {
                        code { (effect.measure.name()) }
                        small { (effect.scenario.as_deref().unwrap_or("whole suite")) }
                    }
                    span.figure {
                        (change(effect))
                        @if let Some([low, high]) = effect.interval {
                            small { (format!("{low:+.1} to {high:+.1}")) }
                        }
                    }
                    (track(axis, tier, interval(effect, axis)))
                    (badge(tier, name))
                }
            }
            (scale(axis, ""))
        }
        ul.legend {
            li {
                svg.sample aria-hidden="true" { path d="M0 6H28" {} circle cx="14" cy="6" r="4" {} }
                "change, with its " (coverage(gate)) "% interval"
            }
            li {
                svg.sample aria-hidden="true" { rect.margin width="28" height="12" {} }
                "margin: a pass needs the interval inside"
            }
            li {
                svg.sample.narrow aria-hidden="true" { line.limit x1="4" x2="4" y1="-2" y2="14" {} }
                "blocks from here, if significant"
            }
        }
        details.more { summary { "Bounds and p-values" } (figures) }
    }
}

fn interval(effect: &Effect, axis: Axis) -> Markup {
    let [low, high] = reach(effect);
    html! {
        @if let Some([from, to]) = effect.margin.map(|margin| harmless(effect, margin)) {
            rect.margin x=(axis.x(from)) width=(percentage(axis.share(to) - axis.share(from)))
                y="12%" height="76%" {}
        }
        @for limit in harmless(effect, effect.blocks_at) {
            @if limit.is_finite() && limit != 0.0 {
                line.limit x1=(axis.x(limit)) x2=(axis.x(limit)) y1="12%" y2="88%" {}
            }
        }
        line.whisker x1=(axis.x(low)) x2=(axis.x(high)) y1="50%" y2="50%" {}
        circle cx=(axis.x(effect.change)) cy="50%" r="5" {}
    }
}

/// The changes that the trials leave possible. The mix is bounded only from above.
fn reach(effect: &Effect) -> [f64; 2] {
    let bound = effect.bound.filter(|_| effect.measure == Measure::Mix);
    effect.interval.unwrap_or([effect.change, bound.unwrap_or(effect.change)])
}

/// The changes that do less harm than `size`.
fn harmless(effect: &Effect, size: f64) -> [f64; 2] {
    match effect.measure {
        Measure::Success => [-size, f64::INFINITY],
        Measure::Mix => [0.0, size],
        // The suite's fall counts as the rise that would undo it.
        Measure::Cost(_) if effect.scenario.is_none() => [-100.0 * size / (100.0 + size), size],
        Measure::Cost(_) => [f64::NEG_INFINITY, size],
    }
}

fn against_tiers(comparison: &Comparison) -> Markup {
    let Comparison { baseline, candidate, suite, .. } = comparison;
    let counted = || suite.iter().filter(|(metric, _)| metric.counts_in(baseline.mode));
    let axis = axis(counted().filter_map(|(_, change)| change.percent).chain([-10.0, 10.0]));
    let reading = |metric: &Metric, value, tokens_source| {
        Reading { metric: *metric, value: Some(value), tokens_source }.to_string()
    };
    html! {
        div.effects.tiers {
            @for (metric, change) in counted() {
                @let ends = [0.0, change.percent.unwrap_or(0.0)].map(|it| axis.share(it));
                div {
                    span.what {
                        code { (metric.name()) }
                        small {
                            (reading(metric, change.baseline, baseline.tokens_source)) " → "
                            (reading(metric, change.candidate, candidate.tokens_source))
                        }
                    }
                    span.figure { (percent(change)) }
                    (track(axis, change.tier, html! {
                        rect x=(percentage(ends[0].min(ends[1])))
                            width=(percentage((ends[1] - ends[0]).abs())) y="30%" height="40%" rx="2" {}
                    }))
                    (badge(change.tier, change.tier.name()))
                }
            }
            (scale(axis, "%"))
        }
    }
}

fn axis(values: impl Iterator<Item = f64>) -> Axis {
    Axis::covering(values.map(|value| value.min(MAX_DRAWN)))
}

/// The row's own text says all that this draws.
fn track(axis: Axis, tier: Tier, drawing: Markup) -> Markup {
    html! {
        svg.track.(Tone::from(tier).class()) aria-hidden="true" {
            @for tick in axis.ticks() {
                line.rule.zero[tick == 0.0] x1=(axis.x(tick)) x2=(axis.x(tick)) y1="0" y2="100%" {}
            }
            (drawing)
        }
    }
}

fn scale(axis: Axis, unit: &str) -> Markup {
    html! {
        div.scale aria-hidden="true" {
            svg.track {
                @for tick in axis.ticks() {
                    text.middle x=(axis.x(tick)) y="16" {
                        @if tick == 0.0 { "0" } @else { (format!("{tick:+}{unit}")) }
                    }
                }
            }
        }
    }
}
