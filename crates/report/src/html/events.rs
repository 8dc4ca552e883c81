//! One event of a timeline: a line that opens to its arguments, its result or its text.

use canarygrid_analysis::Metric;
use canarygrid_evidence::{Action, Event, TrialDetails};
use canarygrid_transcript::Speaker;
use canarygrid_wire::Spend;
use maud::{Markup, html};
use serde_json::Value;

use super::links::{Links, Target};
use super::parts::{Tone, badge, percentage};
use crate::Reading;
use crate::figures::{duration, number};

/// Of an event's text, all parts together.
const SHOWN_BYTES: usize = 6000;
const GIST_BYTES: usize = 140;
const MAX_PARTS: usize = 20;

/// Draws one trial's events.
pub(super) struct Events<'a> {
    dossier: &'a TrialDetails,
    links: Links<'a>,
    /// The time that the width of a bar stands for.
    span_ms: [u64; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Closed,
    Open,
    Whole,
}

impl<'a> Events<'a> {
    /// The bars span the events at `shown`.
    pub(super) fn new(
        dossier: &'a TrialDetails,
        shown: impl Iterator<Item = usize> + Clone,
        links: Links<'a>,
    ) -> Self {
        let shown = shown.map(|position| &dossier.events[position]);
        let from = shown.clone().filter_map(|event| event.start_ms).min();
        let span_ms = [from, shown.filter_map(Event::end_ms).max()].map(|it| it.unwrap_or(0));
        Self { dossier, links, span_ms }
    }

    pub(super) fn event(&self, position: usize, detail: Detail) -> Markup {
        let event = &self.dossier.events[position];
        let (name, gist) = headline(event);
        html! {
            details.event.(class(event)).nested[event.lane.is_some()] open[detail != Detail::Closed] {
                summary {
                    span.position { (position + 1) }
                    span.headline {
                        span.swatch {}
                        @if let Some(lane) = &event.lane { span.tag { (lane) } }
                        b { (clipped(name, GIST_BYTES)) }
                        @if event.failed() { (badge(Tone::Bad, "failed")) }
                        span.gist { (clipped(gist.trim().lines().next().unwrap_or(""), GIST_BYTES)) }
                    }
                    span.tokens { @if let Action::Model { spend: Some(it), .. } = event.action { (tokens(it)) } }
                    span.figure { (event.duration_ms.map(duration).unwrap_or_default()) }
                    (self.bar(event))
                }
                (self.body(position, detail))
            }
        }
    }

    fn bar(&self, event: &Event) -> Markup {
        let [from, to] = self.span_ms;
        let share = |millis: u64| percentage(millis as f64 / (to - from).max(1) as f64);
        html! {
            svg.bar aria-hidden="true" {
                @if let Some((start, length)) = event.start_ms.zip(event.duration_ms) {
                    line x1=(share(start - from)) x2=(share((start - from).saturating_add(length)))
                        y1="50%" y2="50%" {}
                }
            }
        }
    }

    fn body(&self, position: usize, detail: Detail) -> Markup {
        let parts = parts(&self.dossier.events[position]);
        let (most, room) = match detail {
            Detail::Whole => (usize::MAX, usize::MAX),
            Detail::Closed | Detail::Open => {
                (MAX_PARTS, SHOWN_BYTES / parts.len().clamp(1, MAX_PARTS))
            }
        };
        let is_cut = parts.len() > most || parts.iter().any(|(_, text)| text.len() > room);
        html! {
            dl {
                @for (label, text) in parts.iter().take(most) {
                    dt { (clipped(label, GIST_BYTES)) }
                    dd { @if text.is_empty() { span.muted { "Empty" } } @else { pre { (clipped(text, room)) } } }
                }
            }
            @if is_cut {
                p.note {
                    "Cut short. "
                    @if let Some(address) = (self.links)(Target::Event(&self.dossier.trial, position)) {
                        a href=(address) { "Show it all" }
                    }
                }
            }
        }
    }
}

pub(super) fn class(event: &Event) -> &'static str {
    match &event.action {
        Action::Prompt { .. } => "prompt",
        Action::Model { .. } | Action::Unanswered { .. } => "model",
        Action::Tool(tool) => tool.family.name(),
    }
}

fn headline(event: &Event) -> (&str, &str) {
    match &event.action {
        Action::Prompt { speaker: Speaker::System, text } => ("System", text),
        Action::Prompt { text, .. } => ("User", text),
        Action::Model { text, .. } => ("Model", text),
        Action::Unanswered { problem, .. } => ("Model", problem),
        Action::Tool(tool) => (&tool.name, &tool.subject),
    }
}

/// Each text of an event, with its label.
fn parts(event: &Event) -> Vec<(&str, String)> {
    let known = |label, text: &Option<String>| Some((label, text.clone()?));
    match &event.action {
        Action::Prompt { text, .. } => vec![("text", text.clone())],
        Action::Model { model, text, reasoning, .. } => {
            let reply = Some(("reply", text.clone()));
            [known("model", model), known("reasoning", reasoning), reply]
                .into_iter()
                .flatten()
                .collect()
        }
        Action::Unanswered { problem, response } => {
            vec![("problem", problem.clone()), ("response", response.clone())]
        }
        Action::Tool(tool) => {
            let spell =
                |value: &Value| value.as_str().map_or_else(|| format!("{value:#}"), String::from);
            let arguments = tool.arguments.iter().map(|(name, it)| (name.as_str(), spell(it)));
            arguments.chain(known("result", &tool.result)).collect()
        }
    }
}

fn tokens(spend: Spend) -> Markup {
    let reading = |count: u64| {
        let (value, tokens_source) = (Some(count as f64), spend.source);
        Reading { metric: Metric::TokensIn, value, tokens_source }.to_string()
    };
    html! {
        @if let Some(usage) = spend.known() { (reading(usage.input())) " in, " (reading(usage.output)) " out" }
    }
}

pub(super) fn clipped(text: &str, bytes: usize) -> Markup {
    let shown = &text[..text.floor_char_boundary(bytes)];
    html! {
        (shown)
        @if shown.len() < text.len() {
            span.muted title={ (number((text.len() - shown.len()) as f64)) " more bytes" } { "…" }
        }
    }
}
