//! This view lists the workers that are connected to the grid. It gets them from the coordinator.

use canarygrid_proto::WorkerSummary;
use canarygrid_report::format_count;
use canarygrid_report::html::{Tone, badge, scrolling};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::addresses::Address;
use super::view::{BUSY_REFRESH_MS, ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::render_placeholder;
use crate::context::ViewContext;
use crate::error::Result;

/// The address of the list of workers. It has no parameters.
#[derive(Serialize, Deserialize)]
pub(super) struct WorkersAddress {}

impl Address for WorkersAddress {
    const PATH: &str = "workers";
}

impl View for WorkersAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let mut workers = context.require_grid()?.list_workers()?;
        workers.sort_by(|left, right| left.name.cmp(&right.name));

        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title: "Workers".to_owned(),
            markup: if workers.is_empty() { render_no_workers() } else { render_workers(&workers) },
            json: json!({"workers": workers}),
            refresh_ms: Some(BUSY_REFRESH_MS),
        }))
    }
}

fn render_no_workers() -> Markup {
    let advice = html! { "Start one with " code { "canarygrid worker --coordinator URL" } "." };
    html! {
        h1.title { "Workers" }
        (render_placeholder("No worker is connected", advice))
    }
}

fn render_workers(workers: &[WorkerSummary]) -> Markup {
    let busy_slots: usize = workers.iter().map(|worker| worker.busy as usize).sum();
    let all_slots: usize = workers.iter().map(|worker| worker.slots as usize).sum();
    html! {
        h1 { "Workers" }
        p.lead {
            (format_count(workers.len(), "worker")) ", with "
            (busy_slots) " of " (format_count(all_slots, "slot")) " busy."
        }
        (scrolling(render_table(workers)))
    }
}

fn render_table(workers: &[WorkerSummary]) -> Markup {
    html! {
        table.stacking {
            thead {
                tr {
                    th { "worker" }
                    th { "state" }
                    th.figure { "slots busy" }
                    th { "offers" }
                    th { "installed" }
                }
            }
            tbody { @for worker in workers { (render_row(worker)) } }
        }
    }
}

fn render_row(worker: &WorkerSummary) -> Markup {
    html! {
        tr {
            th scope="row" { (worker.name) }
            td { (render_worker_state(worker)) }
            td.figure data-label="slots busy" { (worker.busy) " of " (worker.slots) }
            td.wrapping data-label="offers" { (render_tags(&worker.offers)) }
            td.wrapping data-label="installed" { (render_tags(&worker.installed)) }
        }
    }
}

fn render_worker_state(worker: &WorkerSummary) -> Markup {
    if worker.draining {
        badge(Tone::Warning, "draining")
    } else if worker.busy == 0 {
        badge(Tone::Good, "idle")
    } else {
        badge(Tone::Busy, "working")
    }
}

fn render_tags(names: &[String]) -> Markup {
    html! { @for name in names { span.tag { (name) } " " } }
}
