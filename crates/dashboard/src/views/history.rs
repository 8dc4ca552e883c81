//! This view shows a history of a harness's releases, from the runs that `canarygrid history` made.

use std::collections::BTreeMap;

use canarygrid_evidence::{HISTORY_SERIES_START, HistoryReader, Run, order_by_numbers};
use canarygrid_report::Changelog;
use canarygrid_report::html::history;
use maud::html;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::addresses::{Address, RunAddress};
use super::view::{ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::render_placeholder;
use crate::context::ViewContext;
use crate::error::{Result, ViewError};
use crate::run_index::RunIndexEntry;

/// The address of one history.
#[derive(Serialize, Deserialize)]
pub(super) struct HistoryAddress {
    /// The default is the history with the newest run.
    series: Option<String>,
}

impl Address for HistoryAddress {
    const PATH: &str = "history";
}

impl View for HistoryAddress {
    fn show(self, context: &ViewContext, _: ResponseFormat) -> Result<ViewResponse> {
        let mut entries = context.runs.list()?;
        entries.retain(|entry| entry.series.starts_with(HISTORY_SERIES_START));
        let mut all_series: Vec<&String> = Vec::new();
        for entry in &entries {
            if !all_series.contains(&&entry.series) {
                all_series.push(&entry.series);
            }
        }

        let (markup, json) = match self.series.as_ref().or(all_series.first().copied()) {
            Some(series) => {
                let changelog = read_changelog(context, &entries, series)?;
                let link = |run: &str| Some(RunAddress { run: run.to_owned() }.href());
                let markup = html! {
                    (history(&changelog, &link))
                    p.onward {
                        @for other in all_series.iter().filter(|other| **other != series) {
                            a href=(Self { series: Some(other.to_string()) }.href()) { (other) }
                        }
                    }
                };
                (markup, json!(changelog))
            }
            None => {
                let advice = html! { "Run " code { "canarygrid history" } " to see what each release changed." };
                (render_placeholder("No history yet", advice), json!({"releases": []}))
            }
        };
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title: "History".to_owned(),
            markup,
            json,
            refresh_ms: None,
        }))
    }
}

/// `entries` must have the newest run first. If a release was gated twice, its newest run counts.
fn read_changelog(
    context: &ViewContext,
    entries: &[RunIndexEntry],
    series: &str,
) -> Result<Changelog> {
    let mut by_release: BTreeMap<Vec<u64>, (&str, Run)> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| entry.series == series) {
        let run = context.runs.open(&entry.name)?;
        if let Some(version) = run.plan.arms.get(1).and_then(|arm| arm.version.as_deref()) {
            by_release.entry(order_by_numbers(version)).or_insert((&entry.name, run));
        }
    }
    let Some(arm) = by_release.values().find_map(|(_, run)| run.plan.arms.first()) else {
        return Err(ViewError::not_found(format!("history {series:?}")));
    };

    let mut changelog = Changelog::new(&arm.manifest.name, arm.model.as_deref(), true);
    let mut reader = HistoryReader::new(&context.policy, &context.prices);
    for (name, run) in by_release.values() {
        changelog.add_step(name, &reader.read(run)?);
    }
    Ok(changelog)
}
