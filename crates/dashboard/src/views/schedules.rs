//! What runs by the clock, and what it last had to say.

use canarygrid_report::html::{Tone, badge};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::parts::{empty, moment, run_link};
use super::{Address, Answer, Format, IDLE_REFRESH_MS, Runs, Trends, View};
use crate::problem::{Problem, Result};
use crate::{Announcement, Schedule, Site};

#[derive(Serialize, Deserialize)]
pub(crate) struct Schedules {}

impl Address for Schedules {
    const PATH: &str = "schedules";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let grid =
            site.grid.as_ref().ok_or_else(|| Problem::not_found("grid behind these runs"))?;
        let schedules = grid.schedules()?;
        let content = html! {
            h1.title { "Schedules" }
            @if schedules.is_empty() {
                (empty("Nothing is scheduled", html! {
                    "Add an entry under " code { "schedules" } " in the coordinator's "
                    code { "canarygrid.yaml" } ", and restart it."
                }))
            }
            div.stack { @for schedule in &schedules { (card(site, schedule)) } }
        };
        let view = View::new(Self::PATH, "Schedules", content, json!({"schedules": schedules}));
        Ok(view.refreshed(IDLE_REFRESH_MS))
    }
}

fn card(site: &Site, schedule: &Schedule) -> Markup {
    let series = || Some(schedule.name.clone());
    html! {
        article.card {
            h2 { (schedule.name) }
            p { (schedule.baseline) " → " (schedule.candidate) }
            p.onward {
                span.muted { code { (schedule.cron) } " in " (schedule.timezone) }
                @if let Some(next) = schedule.next_at { span.muted { "Next at " (moment(next)) } }
                a href=(Trends { series: series(), ..Trends::default() }.href()) { "Trend" }
                a href=(Runs { series: series(), page: None }.href()) { "All its runs" }
            }
            @if schedule.announcements.is_empty() { p.note { "No run of it has ended yet." } }
            ul.announcements { @for it in &schedule.announcements { (announcement(site, it)) } }
        }
    }
}

fn announcement(site: &Site, Announcement { run, verdict, alert, text }: &Announcement) -> Markup {
    let (tone, word) = match (verdict.as_str(), alert) {
        ("pass", false) => (Tone::Good, "pass"),
        ("pass", true) => (Tone::Warning, "pass, with a warning"),
        ("regression", _) => (Tone::Bad, "regression"),
        (other, _) => (Tone::Warning, other),
    };
    // A firing that was skipped, or could not be planned, has no run.
    let has_run = site.library.folder(run).is_ok_and(|folder| folder.holds_a_run());
    html! {
        li {
            span { (badge(tone, word)) }
            div {
                @if has_run { (run_link(run)) } @else { (run) }
                @if *alert { small { (text) } }
            }
        }
    }
}
