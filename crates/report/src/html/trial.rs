//! One trial: its figures, its timeline, its patch and what the grader said.

use canarygrid_analysis::{Metric, Status, TrialRow};
use canarygrid_evidence::{Event, TrialDetails};
use canarygrid_wire::Source;
use maud::{Markup, html};

use super::diff;
use super::events::{Detail, Events, class, clipped};
use super::links::{Links, Target, linked};
use super::parts::{badge, mode_label, percentage};
use super::window::Window;
use crate::Reading;
use crate::trials::{COLUMNS, outcome};

/// The attempt's own files have the rest.
const PATCH_BYTES: usize = 100_000;
const OUTPUT_BYTES: usize = 20_000;
const MAX_FILES: usize = 100;
/// The overview has at most this many slices, however long the trial.
const SLICES: usize = 150;

pub fn trial(dossier: &TrialDetails, window: Window, links: Links) -> Markup {
    let events = Events::new(dossier, window.range(), links);
    let detail = if window.is_whole() { Detail::Whole } else { Detail::Closed };
    html! {
        (outcome_of(&dossier.trial))
        (figures(&dossier.trial))
        section {
            h2 { "Timeline" }
            @if dossier.events.is_empty() {
                p.note {
                    @if dossier.trial.status == Status::Pending { "This trial has not ended yet." }
                    @else { "No model or tool call is on record." }
                }
            } @else {
                @if window.range().len() < dossier.events.len() { (overview(&dossier.events, window, links)) }
                (window.pager(links))
                div.timeline {
                    @for position in window.range() {
                        div id={ "row-" (position + 1) } { (events.event(position, detail)) }
                    }
                }
                @if !window.is_whole() { (window.pager(links)) }
            }
        }
        @if !dossier.attempts.is_empty() {
            section { h2 { "Patch" } (patch(dossier)) }
            section { h2 { "Grader" } (grader(dossier)) }
            section { h2 { "Attempts and files" } (attempts(dossier)) (files(dossier, links)) }
        }
    }
}

pub(super) fn outcome_of(trial: &TrialRow) -> Markup {
    html! {
        p.labels {
            (badge(trial.status, &outcome(trial)))
            (mode_label(trial.mode))
            @if let Some(model) = &trial.model { span.tag { (model) } }
            @if trial.measures.tokens_source == Source::Estimated { span.tag { "~ marks an estimate" } }
        }
        @if let Some(detail) = &trial.detail { p.detail { (clipped(detail, OUTPUT_BYTES)) } }
    }
}

pub(super) fn figures(trial: &TrialRow) -> Markup {
    let tokens_source = trial.measures.tokens_source;
    html! {
        @if !trial.measures.values.is_empty() {
            dl.figures {
                @for (metric, title) in COLUMNS.into_iter().chain([(Metric::ToolErrors, "tool errors")]) {
                    @let value = trial.measures.get(metric);
                    div { dt { (title) } dd { (Reading { metric, value, tokens_source }.to_string()) } }
                }
            }
        }
    }
}

/// The whole of a long trial, with failures taller, and the rows on this page underlined.
fn overview(events: &[Event], window: Window, links: Links) -> Markup {
    let size = events.len().div_ceil(SLICES);
    let share = |count: usize| percentage(count as f64 / events.len() as f64);
    html! {
        svg.overview role="img" aria-label="The whole trial. Taller slices hold a failed call." {
            @for (first, slice) in (0..).step_by(size).zip(events.chunks(size)) {
                @let failure = slice.iter().position(Event::failed);
                @let longest = slice.iter().max_by_key(|it| (it.tool().is_some(), it.duration_ms));
                a href=[links(Target::Rows(first + failure.unwrap_or(0)))] tabindex="-1" {
                    title { "From " (first + 1) @if failure.is_some() { ", with a failed call" } }
                    @if failure.is_some() {
                        rect.bad x=(share(first)) width=(share(slice.len())) y="0" height="28" {}
                    } @else {
                        rect.(longest.map_or("", class)) x=(share(first)) width=(share(slice.len()))
                            y="12" height="16" {}
                    }
                }
            }
            line.here x1=(share(window.range().start)) x2=(share(window.range().end)) y1="33" y2="33" {}
        }
    }
}

pub(super) fn patch(dossier: &TrialDetails) -> Markup {
    html! {
        @match dossier.patch.as_deref() {
            None => p.note { "No patch was taken." },
            Some("") => p.note { "The agent changed nothing." },
            Some(patch) => {
                (diff::patch(&patch[..patch.floor_char_boundary(PATCH_BYTES)]))
                @if patch.len() > PATCH_BYTES { p.note { "Cut short. The whole is in patch.diff." } }
            },
        }
    }
}

pub(super) fn grader(dossier: &TrialDetails) -> Markup {
    html! {
        @match dossier.grader_output.as_deref().map(str::trim_end) {
            None => p.note { "The check did not run." },
            Some("") => p.note { "The check printed nothing." },
            Some(output) => {
                // A test runner ends with what failed.
                @let from = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES));
                @if from > 0 { p.note { "Only the end. The whole is in check.log." } }
                pre.output { (output[from..]) }
            },
        }
        @if let Some(judgement) = &dossier.judgement {
            p.note { "The judge model said:" }
            pre.output { (clipped(judgement, OUTPUT_BYTES)) }
        }
    }
}

fn attempts(dossier: &TrialDetails) -> Markup {
    html! {
        ul.note {
            @for attempt in &dossier.attempts {
                li {
                    "Attempt " (attempt.number) " ended on " (attempt.worker) " at "
                    (attempt.ended_at.strftime("%F %T UTC").to_string())
                    @if let Some(reason) = attempt.outcome.reason() { ": " (reason) }
                    @if attempt.outcome.breakdown().is_some() {
                        ", " (clipped(attempt.outcome.detail(), OUTPUT_BYTES))
                    }
                }
            }
        }
    }
}

fn files(dossier: &TrialDetails, links: Links) -> Markup {
    html! {
        ul.files {
            @for path in dossier.files.iter().take(MAX_FILES) {
                li { code { (linked(links(Target::File(&dossier.trial, path)).as_deref(), path)) } }
            }
        }
    }
}
