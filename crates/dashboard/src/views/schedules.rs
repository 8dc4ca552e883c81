//! This view lists the coordinator's schedules, each with the results of its latest runs.

use canarygrid_report::html::{Tone, badge};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::addresses::{Address, RunListAddress, TrendsAddress};
use super::view::{IDLE_REFRESH_MS, ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::{render_placeholder, render_run_link, render_time};
use crate::context::ViewContext;
use crate::error::Result;
use crate::grid::{Announcement, Schedule};

/// The address of the list of schedules. It has no parameters.
#[derive(Serialize, Deserialize)]
pub(super) struct SchedulesAddress {}

impl Address for SchedulesAddress {
    const PATH: &str = "schedules";
}

impl View for SchedulesAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let schedules = context.require_grid()?.list_schedules()?;
        let markup = html! {
            h1.title { "Schedules" }
            @if schedules.is_empty() { (render_no_schedules()) }
            div.stack { @for schedule in &schedules { (render_schedule(context, schedule)) } }
        };
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title: "Schedules".to_owned(),
            markup,
            json: json!({"schedules": schedules}),
            refresh_ms: Some(IDLE_REFRESH_MS),
        }))
    }
}

fn render_no_schedules() -> Markup {
    let advice = html! {
        "Add an entry under " code { "schedules" } " in the coordinator's "
        code { "canarygrid.yaml" } "."
    };
    render_placeholder("Nothing is scheduled", advice)
}

fn render_schedule(context: &ViewContext, schedule: &Schedule) -> Markup {
    let trends = TrendsAddress::for_series(&schedule.name);
    let runs = RunListAddress { series: Some(schedule.name.clone()), page: None };
    html! {
        article.card {
            h2 { (schedule.name) }
            p { (schedule.baseline) " → " (schedule.candidate) }
            p.onward {
                span.muted { code { (schedule.cron) } " in " (schedule.timezone) }
                @if let Some(next_at) = schedule.next_at {
                    span.muted { "Next at " (render_time(next_at)) }
                }
                a href=(trends.href()) { "Trend" }
                a href=(runs.href()) { "All its runs" }
            }
            @if schedule.announcements.is_empty() { p.note { "No run of it has ended yet." } }
            ul.announcements {
                @for announcement in &schedule.announcements {
                    (render_announcement(context, announcement))
                }
            }
        }
    }
}

fn render_announcement(context: &ViewContext, announcement: &Announcement) -> Markup {
    let run = &announcement.run;
    // A scheduled run that was skipped, or could not be planned, has no folder to link to.
    let is_stored = context.runs.find_folder(run).is_ok_and(|folder| folder.holds_a_run());
    html! {
        li {
            span { (render_verdict_badge(announcement)) }
            div {
                @if is_stored { (render_run_link(run)) } @else { (run) }
                small { (announcement.text) }
            }
        }
    }
}

fn render_verdict_badge(announcement: &Announcement) -> Markup {
    match announcement.verdict.as_str() {
        "pass" if announcement.alert => badge(Tone::Warning, "pass, with a warning"),
        "pass" => badge(Tone::Good, "pass"),
        "regression" => badge(Tone::Bad, "regression"),
        other => badge(Tone::Warning, other),
    }
}
