//! This view shows two trials of one scenario side by side. They may come from different runs.

use canarygrid_analysis::diff;
use canarygrid_evidence::Alignment;
use canarygrid_report::html::{SideBySide, Target, Window};
use maud::html;
use serde_json::{Value, json};

use super::addresses::{Address, PairAddress, RunListAddress};
use super::trial::read_trial;
use super::trial_links::{TrialLinks, format_row_href};
use super::view::{ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::render_run_link;
use crate::context::ViewContext;
use crate::error::Result;

impl View for PairAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let baseline = self.baseline();
        let candidate = self.candidate();
        let (baseline_run, baseline_details) = read_trial(context, &baseline)?;
        let (candidate_run, candidate_details) = read_trial(context, &candidate)?;

        let baseline_fingerprint = baseline_run.fingerprint(&baseline.to_trial())?;
        let candidate_fingerprint = candidate_run.fingerprint(&candidate.to_trial())?;
        let changes = match (baseline_fingerprint, candidate_fingerprint) {
            (Some(before), Some(after)) => Some(diff(&before, &after)),
            _ => None,
        };

        let trials = [&baseline_details, &candidate_details];
        let alignment = Alignment::of(trials);
        let trial_links = TrialLinks::new([
            (baseline.run.as_str(), &baseline_run),
            (candidate.run.as_str(), &candidate_run),
        ]);
        let side_by_side = SideBySide {
            trials,
            alignment: &alignment,
            window: choose_window(&self, &alignment),
            changes: changes.as_deref(),
            id_prefix: "",
            links: &|target| find_href(&self, &trial_links, target),
        };

        let markup = html! {
            p.eyebrow {
                (render_run_link(&baseline.run))
                @if candidate.run != baseline.run { " and " (render_run_link(&candidate.run)) }
            }
            h1 { (self.scenario) }
            (side_by_side)
        };
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(RunListAddress::PATH),
            title: self.scenario.clone(),
            markup,
            json: build_json(&side_by_side),
            refresh_ms: None,
        }))
    }
}

/// Returns the rows around the one that the address asks for, or else around the first divergence.
fn choose_window(address: &PairAddress, alignment: &Alignment) -> Window {
    let position = match address.row {
        Some(row) => row.saturating_sub(1),
        None => alignment.divergence.unwrap_or(0),
    };
    Window::around(position, alignment.rows.len())
}

fn find_href(current: &PairAddress, trial_links: &TrialLinks, target: Target) -> Option<String> {
    match target {
        Target::Rows(position) => {
            let mut page = current.clone();
            page.row = Some(position + 1);
            Some(format_row_href(&page, position + 1))
        }
        _ => trial_links.find_href(target),
    }
}

fn build_json(pair: &SideBySide) -> Value {
    let [baseline, candidate] = pair.trials;

    let mut rows = Vec::new();
    for row in &pair.alignment.rows[pair.window.range()] {
        let [baseline_position, candidate_position] = row.events;
        rows.push(json!({
            "baseline": baseline_position.map(|position| &baseline.events[position]),
            "candidate": candidate_position.map(|position| &candidate.events[position]),
            "departure": row.departure,
        }));
    }
    json!({
        "baseline": baseline,
        "candidate": candidate,
        "changes": pair.changes,
        "divergence": pair.alignment.divergence,
        "window": pair.window,
        "rows": rows,
    })
}
