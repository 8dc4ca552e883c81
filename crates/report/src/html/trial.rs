//! This module renders the page of one trial: its outcome, numbers, timeline, patch and grading.
//! The `side_by_side` module reuses its sections.

use canarygrid_analysis::{Metric, TrialRow};
use canarygrid_evidence::TrialDetails;
use canarygrid_wire::UsageSource;
use maud::{Markup, html};

use super::diff::render_patch;
use super::links::{Links, Target, render_link};
use super::timeline::render_timeline;
use super::widgets::{badge, mode_label, render_note, render_truncated};
use super::window::Window;
use crate::numbers::format_metric;
use crate::reports::run_summary::{MAIN_METRICS, describe_outcome};
use crate::reports::trial_list::{CACHE_TOKEN_TITLES, format_cache_tokens};

/// A longer patch is truncated. The attempt's own file has all of it.
const MAX_PATCH_BYTES: usize = 100_000;
/// A longer message or command output is truncated. The attempt's own files have all of it.
const MAX_OUTPUT_BYTES: usize = 20_000;
const MAX_LISTED_FILES: usize = 100;

/// Renders the content of a trial's page. `window` chooses which events the timeline shows.
pub fn trial(details: &TrialDetails, window: Window, links: Links) -> Markup {
    html! {
        (render_outcome(&details.trial))
        (render_metrics(details))
        section { h2 { "Timeline" } (render_timeline(details, window, links)) }
        @if !details.attempts.is_empty() {
            section { h2 { "Patch" } (render_trial_patch(details)) }
            section { h2 { "Grader" } (render_grading(details)) }
            section {
                h2 { "Attempts and files" }
                (render_attempts(details))
                (render_files(details, links))
            }
        }
    }
}

/// Renders the trial's status, mode and model, and any message about what went wrong.
pub(super) fn render_outcome(trial: &TrialRow) -> Markup {
    let has_estimates = trial.measures.tokens_source == UsageSource::Estimated;
    html! {
        p.labels {
            (badge(trial.status, &describe_outcome(trial)))
            (mode_label(trial.mode))
            @if let Some(model) = &trial.model { span.tag { (model) } }
            @if has_estimates { span.tag { "~ marks an estimate" } }
        }
        @if let Some(detail) = &trial.detail {
            p.detail { (render_truncated(detail, MAX_OUTPUT_BYTES)) }
        }
    }
}

/// Renders the trial's main metrics, or nothing if the trial was not measured.
pub(super) fn render_metrics(details: &TrialDetails) -> Markup {
    let measures = &details.trial.measures;
    if measures.values.is_empty() {
        return html! {};
    }
    let metrics = MAIN_METRICS.into_iter().chain([(Metric::ToolErrors, "tool errors")]);
    let cache_tokens = format_cache_tokens(details.cache_tokens, &details.trial);
    html! {
        dl.figures {
            @for (metric, title) in metrics {
                div {
                    dt { (title) }
                    dd { (format_metric(metric, measures.get(metric), measures.tokens_source)) }
                }
            }
            @for (title, count) in CACHE_TOKEN_TITLES.iter().zip(cache_tokens) {
                div { dt { (title) } dd { (count) } }
            }
        }
    }
}

/// Renders the changes that the agent made to its workspace.
pub(super) fn render_trial_patch(details: &TrialDetails) -> Markup {
    match details.patch.as_deref() {
        None => render_note("No patch was taken."),
        Some("") => render_note("The agent changed nothing."),
        Some(patch) => html! {
            (render_patch(&patch[..patch.floor_char_boundary(MAX_PATCH_BYTES)]))
            @if patch.len() > MAX_PATCH_BYTES {
                (render_note("Cut short. The whole is in patch.diff."))
            }
        },
    }
}

/// Renders the output of the success check, and the judge model's answer if there is one.
pub(super) fn render_grading(details: &TrialDetails) -> Markup {
    html! {
        @match details.grader_output.as_deref().map(str::trim_end) {
            None => (render_note("The check did not run.")),
            Some("") => (render_note("The check printed nothing.")),
            Some(output) => (render_check_output(output)),
        }
        @if let Some(judgement) = &details.judgement {
            (render_note("The judge model said:"))
            pre.output { (render_truncated(judgement, MAX_OUTPUT_BYTES)) }
        }
    }
}

/// Long output loses its beginning and not its end, because a test runner prints failures last.
fn render_check_output(output: &str) -> Markup {
    let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
    html! {
        @if start > 0 { (render_note("Only the end. The whole is in check.log.")) }
        pre.output { (output[start..]) }
    }
}

fn render_attempts(details: &TrialDetails) -> Markup {
    html! {
        ul.note {
            @for attempt in &details.attempts {
                @let ended_at = attempt.ended_at.strftime("%F %T UTC").to_string();
                @let is_infra_error = attempt.outcome.infra_error_reason().is_some();
                li {
                    "Attempt " (attempt.number) " ended on " (attempt.worker) " at " (ended_at)
                    @if let Some(reason) = attempt.outcome.reason() { ": " (reason) }
                    @if is_infra_error {
                        ", " (render_truncated(attempt.outcome.detail(), MAX_OUTPUT_BYTES))
                    }
                }
            }
        }
    }
}

fn render_files(details: &TrialDetails, links: Links) -> Markup {
    html! {
        ul.files {
            @for path in details.files.iter().take(MAX_LISTED_FILES) {
                @let address = links(Target::File(&details.trial, path));
                li { code { (render_link(address.as_deref(), path)) } }
            }
        }
    }
}
