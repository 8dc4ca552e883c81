//! This module renders the events of a trial, for the `timeline` and `side_by_side` modules.
//!
//! An event is a prompt, a model call or a tool call. It is shown as one line, which the reader can
//! open to see its text, arguments and result.

use canarygrid_analysis::Metric;
use canarygrid_evidence::{Action, TimelineEvent, TrialDetails};
use canarygrid_transcript::Speaker;
use maud::{Markup, html};
use serde_json::Value;

use super::links::{Links, Target};
use super::plot::format_svg_length;
use super::widgets::{Tone, badge, render_truncated};
use crate::numbers::{format_duration, format_metric};

/// The fields of one event share this many bytes equally.
const MAX_BODY_BYTES: usize = 6000;
const MAX_FIELDS: usize = 20;
/// This limits each name, label and preview.
const MAX_LABEL_BYTES: usize = 140;

/// This says how much of an event is shown when the page loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expansion {
    /// Only the event's first line is shown.
    Closed,
    /// The event's fields are shown too, and long ones are truncated.
    Open,
    /// Every field is shown in full.
    Full,
}

/// One text of an event, such as a tool's argument or a model's reply.
struct EventField<'a> {
    label: &'a str,
    text: String,
}

/// This renders events of one trial, with time bars that all use one scale.
pub(super) struct EventRenderer<'a> {
    details: &'a TrialDetails,
    links: Links<'a>,
    /// The left end of every time bar stands for this time.
    start_ms: u64,
    /// The right end of every time bar stands for this time.
    end_ms: u64,
}

impl<'a> EventRenderer<'a> {
    /// Returns a renderer whose time bars span the events at `shown_positions`.
    pub(super) fn new(
        details: &'a TrialDetails,
        shown_positions: impl Iterator<Item = usize>,
        links: Links<'a>,
    ) -> Self {
        let shown: Vec<&TimelineEvent> =
            shown_positions.map(|position| &details.events[position]).collect();
        let start_ms = shown.iter().filter_map(|event| event.start_ms).min().unwrap_or(0);
        let end_ms = shown.iter().filter_map(|event| event.end_ms()).max().unwrap_or(0);
        Self { details, links, start_ms, end_ms }
    }

    /// Renders the event at `position`, which is counted from 0.
    pub(super) fn render(&self, position: usize, expansion: Expansion) -> Markup {
        let event = &self.details.events[position];
        let is_open = expansion != Expansion::Closed;
        html! {
            details.event.(choose_event_class(event)).nested[event.lane.is_some()] open[is_open] {
                summary {
                    span.position { (position + 1) }
                    (render_headline(event))
                    span.tokens { (describe_tokens(event).unwrap_or_default()) }
                    span.figure { (event.duration_ms.map(format_duration).unwrap_or_default()) }
                    (self.render_time_bar(event))
                }
                (self.render_body(position, expansion))
            }
        }
    }

    fn render_time_bar(&self, event: &TimelineEvent) -> Markup {
        html! {
            svg.bar aria-hidden="true" {
                @if let (Some(start_ms), Some(duration_ms)) = (event.start_ms, event.duration_ms) {
                    @let offset_ms = start_ms - self.start_ms;
                    @let from = self.format_bar_position(offset_ms);
                    @let to = self.format_bar_position(offset_ms.saturating_add(duration_ms));
                    line x1=(from) x2=(to) y1="50%" y2="50%" {}
                }
            }
        }
    }

    fn format_bar_position(&self, offset_ms: u64) -> String {
        let span_ms = (self.end_ms - self.start_ms).max(1);
        format_svg_length(offset_ms as f64 / span_ms as f64)
    }

    fn render_body(&self, position: usize, expansion: Expansion) -> Markup {
        let fields = list_fields(&self.details.events[position]);
        if expansion == Expansion::Full {
            return render_fields(&fields, usize::MAX);
        }

        let shown = &fields[..fields.len().min(MAX_FIELDS)];
        let max_field_bytes = MAX_BODY_BYTES / shown.len().max(1);
        let is_truncated = shown.len() < fields.len()
            || shown.iter().any(|field| field.text.len() > max_field_bytes);
        html! {
            (render_fields(shown, max_field_bytes))
            @if is_truncated { (self.render_truncation_note(position)) }
        }
    }

    fn render_truncation_note(&self, position: usize) -> Markup {
        let address = (self.links)(Target::Event(&self.details.trial, position));
        html! {
            p.note {
                "Cut short. "
                @if let Some(address) = address { a href=(address) { "Show it all" } }
            }
        }
    }
}

/// Returns the CSS class that gives this kind of event its colour.
pub(super) fn choose_event_class(event: &TimelineEvent) -> &'static str {
    match &event.action {
        Action::Prompt { .. } => "prompt",
        Action::Model { .. } | Action::Unanswered { .. } => "model",
        Action::Tool(tool) => tool.family.name(),
    }
}

/// Renders the name of the speaker or the tool, and the first line of the event's text.
fn render_headline(event: &TimelineEvent) -> Markup {
    let (name, text) = match &event.action {
        Action::Prompt { speaker: Speaker::System, text } => ("System", text),
        Action::Prompt { text, .. } => ("User", text),
        Action::Model { text, .. } => ("Model", text),
        Action::Unanswered { problem, .. } => ("Model", problem),
        Action::Tool(tool) => (tool.name.as_str(), &tool.subject),
    };
    let first_line = text.trim().lines().next().unwrap_or("");
    html! {
        span.headline {
            span.swatch {}
            @if let Some(lane) = &event.lane { span.tag { (lane) } }
            b { (render_truncated(name, MAX_LABEL_BYTES)) }
            @if event.failed() { (badge(Tone::Bad, "failed")) }
            span.gist { (render_truncated(first_line, MAX_LABEL_BYTES)) }
        }
    }
}

/// Returns a text such as `1,200 in, 80 out`, if the event is a model call with known usage.
fn describe_tokens(event: &TimelineEvent) -> Option<String> {
    let Action::Model { spend: Some(spend), .. } = event.action else {
        return None;
    };
    let usage = spend.known()?;
    let input = format_metric(Metric::TokensIn, Some(usage.input() as f64), spend.source);
    let output = format_metric(Metric::TokensOut, Some(usage.output as f64), spend.source);
    Some(format!("{input} in, {output} out"))
}

fn render_fields(fields: &[EventField], max_field_bytes: usize) -> Markup {
    html! {
        dl {
            @for field in fields {
                dt { (render_truncated(field.label, MAX_LABEL_BYTES)) }
                dd {
                    @if field.text.is_empty() {
                        span.muted { "Empty" }
                    } @else {
                        pre { (render_truncated(&field.text, max_field_bytes)) }
                    }
                }
            }
        }
    }
}

fn list_fields(event: &TimelineEvent) -> Vec<EventField<'_>> {
    let mut fields = Vec::new();
    match &event.action {
        Action::Prompt { text, .. } => {
            fields.push(EventField { label: "text", text: text.clone() });
        }
        Action::Model { model, text, reasoning, .. } => {
            if let Some(model) = model {
                fields.push(EventField { label: "model", text: model.clone() });
            }
            if let Some(reasoning) = reasoning {
                fields.push(EventField { label: "reasoning", text: reasoning.clone() });
            }
            fields.push(EventField { label: "reply", text: text.clone() });
        }
        Action::Unanswered { problem, response } => {
            fields.push(EventField { label: "problem", text: problem.clone() });
            fields.push(EventField { label: "response", text: response.clone() });
        }
        Action::Tool(tool) => {
            for (name, value) in &tool.arguments {
                fields.push(EventField { label: name, text: format_argument(value) });
            }
            if let Some(result) = &tool.result {
                fields.push(EventField { label: "result", text: result.clone() });
            }
        }
    }
    fields
}

/// Returns a string without its quotes, and any other value as indented JSON.
fn format_argument(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => format!("{other:#}"),
    }
}
