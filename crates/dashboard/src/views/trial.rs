//! This view shows one trial. `canarygrid-report` renders most of the page, and this module adds
//! the heading and the links to the same trial in the run's other arms.

use canarygrid_analysis::Status;
use canarygrid_evidence::{Run, TrialDetails};
use canarygrid_report::html::{Target, Window, trial};
use maud::{Markup, html};
use serde_json::json;

use super::addresses::{Address, PairAddress, RunListAddress, TrialAddress};
use super::trial_links::{TrialLinks, format_row_href};
use super::view::{BUSY_REFRESH_MS, ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::render_run_link;
use crate::context::ViewContext;
use crate::error::{Result, ViewError};

impl View for TrialAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let (run, details) = read_trial(context, &self)?;
        let window = choose_window(&self, details.events.len())?;

        let title = format!("{} on {}, trial {}", self.arm, self.scenario, self.trial);
        let markup = html! {
            p.eyebrow { (render_run_link(&self.run)) }
            h1 { (title) }
            p.onward.title { (render_other_arm_links(&self, &run)) }
            (trial(&details, window, &|target| find_href(&self, &run, target)))
        };

        let mut json = json!(details);
        json["window"] = json!(window);
        json["events"] = json!(details.events[window.range()]);

        let is_pending = details.trial.status == Status::Pending;
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(RunListAddress::PATH),
            title,
            markup,
            json,
            refresh_ms: is_pending.then_some(BUSY_REFRESH_MS),
        }))
    }
}

/// Opens the run that `address` names, and reads the details of the trial.
pub(super) fn read_trial(
    context: &ViewContext,
    address: &TrialAddress,
) -> Result<(Run, TrialDetails)> {
    let run = context.runs.open(&address.run)?;
    let trial = address.to_trial();
    match run.trial_details(&trial, &context.prices)? {
        Some(details) => Ok((run, details)),
        None => Err(ViewError::not_found(format!("{trial} in {}", address.run))),
    }
}

/// Returns the events that the address asks for. An address counts from 1, and a window from 0.
fn choose_window(address: &TrialAddress, event_count: usize) -> Result<Window> {
    let Some(event) = address.event else {
        let position = address.row.unwrap_or(1).saturating_sub(1);
        return Ok(Window::around(position, event_count));
    };
    let window = event.checked_sub(1).and_then(|position| Window::only(position, event_count));
    window.ok_or_else(|| ViewError::not_found(format!("event {event} in that trial")))
}

fn find_href(current: &TrialAddress, run: &Run, target: Target) -> Option<String> {
    match target {
        Target::Rows(position) => {
            let row = position + 1;
            let page = TrialAddress { row: Some(row), event: None, ..current.clone() };
            Some(format_row_href(&page, row))
        }
        _ => TrialLinks::new([(current.run.as_str(), run)]).find_href(target),
    }
}

/// Renders, for each other arm, a link that shows its trial beside this one. The arm that comes
/// first in the plan is the baseline.
fn render_other_arm_links(current: &TrialAddress, run: &Run) -> Markup {
    let mut links = Vec::new();
    let mut is_after_current_arm = false;
    for arm in &run.plan.arms {
        if arm.name == current.arm {
            is_after_current_arm = true;
            continue;
        }
        let other = TrialAddress { arm: arm.name.clone(), ..current.clone() };
        let pair = if is_after_current_arm {
            PairAddress::new(current, &other)
        } else {
            PairAddress::new(&other, current)
        };
        links.push(html! { a href=(pair.href()) { "Beside " (arm.name) } });
    }
    html! { @for link in links { (link) } }
}
