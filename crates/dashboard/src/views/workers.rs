//! The workers that are connected.

use canarygrid_proto::WorkerSummary;
use canarygrid_report::counted;
use canarygrid_report::html::{Tone, badge, scrolling};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::parts::empty;
use super::{Address, Answer, BUSY_REFRESH_MS, Format, View};
use crate::Site;
use crate::problem::{Problem, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Workers {}

impl Address for Workers {
    const PATH: &str = "workers";

    fn show(self, site: &Site, _: Format) -> Result<Answer> {
        let grid =
            site.grid.as_ref().ok_or_else(|| Problem::not_found("grid behind these runs"))?;
        let mut workers = grid.workers()?;
        workers.sort_by(|a, b| a.name.cmp(&b.name));
        let total = |count: fn(&WorkerSummary) -> u32| {
            workers.iter().map(|worker| count(worker) as usize).sum::<usize>()
        };
        let content = html! {
            @if workers.is_empty() {
                h1.title { "Workers" }
                (empty("No worker is connected", html! {
                    "Start one with " code { "canarygrid worker --coordinator URL" } "."
                }))
            } @else {
                h1 { "Workers" }
                p.lead {
                    (counted(workers.len(), "worker")) ", with " (total(|it| it.busy)) " of "
                    (counted(total(|it| it.slots), "slot")) " busy."
                }
                (scrolling(html! {
                    table.stacking {
                        thead { tr {
                            th { "worker" } th { "state" } th.figure { "slots busy" }
                            th { "offers" } th { "installed" }
                        } }
                        tbody { @for worker in &workers { (row(worker)) } }
                    }
                }))
            }
        };
        let view = View::new(Self::PATH, "Workers", content, json!({"workers": workers}));
        Ok(view.refreshed(BUSY_REFRESH_MS))
    }
}

fn row(worker: &WorkerSummary) -> Markup {
    let (tone, state) = match worker {
        WorkerSummary { draining: true, .. } => (Tone::Warning, "draining"),
        WorkerSummary { busy: 0, .. } => (Tone::Good, "idle"),
        _ => (Tone::Busy, "working"),
    };
    html! {
        tr {
            th scope="row" { (worker.name) }
            td { (badge(tone, state)) }
            td.figure data-label="slots busy" { (worker.busy) " of " (worker.slots) }
            @for (label, words) in [("offers", &worker.offers), ("installed", &worker.installed)] {
                td.wrapping data-label=(label) { @for word in words { span.tag { (word) } " " } }
            }
        }
    }
}
