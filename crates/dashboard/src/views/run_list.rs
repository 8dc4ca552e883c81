//! This view lists the runs in the store, newest first and one page at a time. It shows each run's
//! overview, which it gets from the `overview_cache` module.

use canarygrid_report::describe_money;
use canarygrid_report::html::{Tone, badge, scrolling};
use maud::{Markup, Render, html};
use serde_json::{Value, json};

use super::addresses::{Address, RunListAddress};
use super::view::{
    BUSY_REFRESH_MS, IDLE_REFRESH_MS, INCOMPLETE_REFRESH_MS, ResponseFormat, View, ViewContent,
    ViewResponse,
};
use super::widgets::{
    render_placeholder, render_progress_bar, render_run_link, render_state_badge, render_time,
};
use crate::context::ViewContext;
use crate::error::Result;
use crate::overview::{ArmOverview, RunOverview, RunState};
use crate::overview_cache::{OverviewLookup, look_up_overviews};
use crate::run_index::RunIndexEntry;

const RUNS_PER_PAGE: usize = 30;

/// One run on the page.
struct ListedRun<'a> {
    entry: &'a RunIndexEntry,
    lookup: OverviewLookup,
}

impl View for RunListAddress {
    fn show(self, context: &ViewContext, format: ResponseFormat) -> Result<ViewResponse> {
        let mut entries = context.runs.list()?;
        if let Some(series) = &self.series {
            entries.retain(|entry| entry.series == *series);
        }

        let page_count = entries.len().div_ceil(RUNS_PER_PAGE).max(1);
        let page = self.page.unwrap_or(1).clamp(1, page_count);
        let page_entries = entries.chunks(RUNS_PER_PAGE).nth(page - 1).unwrap_or_default();
        let lookups = look_up_overviews(context, page_entries, format.overview_time_limit());
        let runs: Vec<ListedRun> = page_entries
            .iter()
            .zip(lookups)
            .map(|(entry, lookup)| ListedRun { entry, lookup })
            .collect();

        let title = match &self.series {
            Some(series) => format!("Runs of {series}"),
            None => "Runs".to_owned(),
        };
        let markup = html! {
            h1.title { (title) }
            @if runs.is_empty() {
                (render_no_runs(context))
            } @else {
                (scrolling(render_table(&runs)))
                @if page_count > 1 { (render_pager(&self, page, page_count)) }
            }
        };
        let runs_json: Vec<Value> = runs.iter().map(build_run_json).collect();
        let refresh_ms = runs.iter().map(choose_refresh_ms).min().unwrap_or(BUSY_REFRESH_MS);

        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title,
            markup,
            json: json!({
                "runs": runs_json,
                "page": page,
                "pages": page_count,
                "total": entries.len(),
            }),
            refresh_ms: Some(refresh_ms),
        }))
    }
}

/// Returns how soon the page must refresh to keep this run's row up to date.
fn choose_refresh_ms(run: &ListedRun) -> u32 {
    match &run.lookup {
        OverviewLookup::Postponed => INCOMPLETE_REFRESH_MS,
        OverviewLookup::Found(overview) if !overview.state.has_ended() => BUSY_REFRESH_MS,
        OverviewLookup::Found(_) | OverviewLookup::Unreadable(_) => IDLE_REFRESH_MS,
    }
}

fn build_run_json(run: &ListedRun) -> Value {
    match &run.lookup {
        OverviewLookup::Found(overview) => json!(overview),
        OverviewLookup::Unreadable(error) => {
            json!({"run": run.entry.name, "error": error.to_string()})
        }
        OverviewLookup::Postponed => json!(run.entry),
    }
}

fn render_no_runs(context: &ViewContext) -> Markup {
    let command = match context.grid {
        Some(_) => "canarygrid demo --coordinator URL",
        None => "canarygrid demo",
    };
    let advice = html! { "Start one with " code { (command) } ", and it will appear here." };
    render_placeholder("No runs yet", advice)
}

fn render_table(runs: &[ListedRun]) -> Markup {
    html! {
        table.stacking {
            thead {
                tr {
                    th { "run" }
                    th { "outcome" }
                    th { "arms" }
                    th { "mode" }
                    th.figure { "trials" }
                }
            }
            tbody { @for run in runs { (render_row(run)) } }
        }
    }
}

fn render_row(run: &ListedRun) -> Markup {
    html! {
        tr {
            th scope="row" {
                (render_run_link(&run.entry.name))
                @if let Some(created_at) = run.entry.created_at {
                    small { (render_time(created_at)) }
                }
            }
            @match &run.lookup {
                OverviewLookup::Found(overview) => (render_overview_cells(overview)),
                OverviewLookup::Unreadable(error) => {
                    td { (badge(Tone::Warning, "unreadable")) }
                    td.wrapping.muted colspan="3" { (error.to_string()) }
                },
                OverviewLookup::Postponed => td.muted colspan="4" { "Reading…" },
            }
        }
    }
}

fn render_overview_cells(overview: &RunOverview) -> Markup {
    let outcome = match overview.ruling {
        Some(ruling) if overview.state == RunState::Finished => ruling.render(),
        _ => render_state_badge(overview.state),
    };
    let arm_titles: Vec<String> = overview.arms.iter().map(ArmOverview::format_title).collect();
    html! {
        td { (outcome) }
        td.wrapping {
            (arm_titles.join(", "))
            @if let Some(money) = &overview.money { small { (describe_money(money)) } }
            @if let Some(reason) = &overview.waiting_reason { small { "Waiting: " (reason) } }
        }
        td { span.tag { (overview.mode.name()) } }
        td.figure data-label="trials" {
            @if overview.has_unfinished_trials() { (overview.finished_trials) " of " }
            (overview.planned_trials)
            @if !overview.state.has_ended() { div { (render_progress_bar(overview)) } }
        }
    }
}

fn render_pager(address: &RunListAddress, page: usize, page_count: usize) -> Markup {
    html! {
        nav.pager aria-label="Pages of runs" {
            span { "Page " (page) " of " (page_count) }
            @if page > 1 { (render_page_button(address, page - 1, "Newer")) }
            @if page < page_count { (render_page_button(address, page + 1, "Older")) }
        }
    }
}

fn render_page_button(current: &RunListAddress, page: usize, label: &str) -> Markup {
    let address = RunListAddress { series: current.series.clone(), page: Some(page) };
    html! { a.button href=(address.href()) { (label) } }
}
