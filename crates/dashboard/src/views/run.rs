//! This view shows one run. It shows the progress until the run has ended, and then the report.

use canarygrid_report::html::{Links, findings, mode_label, trial_matrix};
use maud::{Markup, html};
use serde_json::json;

use super::addresses::{Address, CompareAddress, RunAddress, RunListAddress, TrendsAddress};
use super::findings_json::build_findings_json;
use super::trial_links::TrialLinks;
use super::view::{BUSY_REFRESH_MS, ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::{render_progress_bar, render_state_badge, render_time};
use crate::context::ViewContext;
use crate::error::Result;
use crate::overview::{RunOverview, RunState};
use crate::overview_cache::analyze_run;

/// A run that has ended with trials left may continue: a gate pauses between its rounds, and a
/// stopped run can be resumed. Its page refreshes after this long.
const PAUSED_REFRESH_MS: u32 = 30_000;

impl View for RunAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let run = context.runs.open(&self.run)?;
        let (overview, run_findings) = analyze_run(context, &self.run, &run)?;

        let trial_links = TrialLinks::new([(self.run.as_str(), &run)]);
        let links: Links = &|target| trial_links.find_href(target);
        let markup = html! {
            (render_heading(&overview))
            @if overview.state.has_ended() {
                (findings(&run_findings, links))
            } @else {
                (render_progress(&overview))
                section { h2 { "Trials" } (trial_matrix(&run_findings.sides, links)) }
            }
        };

        let mut json = build_findings_json(&run_findings);
        json["run"] = json!(overview);

        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(RunListAddress::PATH),
            title: self.run,
            markup,
            json,
            refresh_ms: choose_refresh_ms(&overview),
        }))
    }
}

fn choose_refresh_ms(overview: &RunOverview) -> Option<u32> {
    if !overview.state.has_ended() {
        Some(BUSY_REFRESH_MS)
    } else if overview.has_unfinished_trials() {
        Some(PAUSED_REFRESH_MS)
    } else {
        None
    }
}

fn render_heading(overview: &RunOverview) -> Markup {
    let entry = &overview.entry;
    let trends = TrendsAddress::for_series(&entry.series);
    let compare = CompareAddress { baseline: None, candidate: Some(entry.name.clone()) };
    html! {
        div.title {
            h1 { (entry.name) }
            p.onward {
                @if overview.state != RunState::Finished { (render_state_badge(overview.state)) }
                @if let Some(created_at) = entry.created_at {
                    span.muted { (render_time(created_at)) }
                }
                a href=(trends.href()) { "Trend" }
                a href=(compare.href()) { "Compare with another run" }
            }
        }
    }
}

fn render_progress(overview: &RunOverview) -> Markup {
    let name = &overview.entry.name;
    let can_compare = overview.arms.len() > 1 && overview.finished_trials > 0;
    // Comparing a run with itself compares its arms.
    let compare = CompareAddress { baseline: Some(name.clone()), candidate: Some(name.clone()) };
    html! {
        div.card {
            p.labels { (mode_label(overview.mode)) }
            p.sentence role="status" {
                b { (overview.finished_trials) " of " (overview.planned_trials) }
                " trials have a result."
            }
            (render_progress_bar(overview))
            @if let Some(reason) = &overview.waiting_reason { p.note { "Waiting: " (reason) "." } }
            @if can_compare {
                p.onward { a href=(compare.href()) { "Compare the trials so far" } }
            }
        }
    }
}
