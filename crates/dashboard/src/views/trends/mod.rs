//! This view draws each metric over the runs of one series, so that a slow drift becomes visible.
//!
//! It reads only the overviews of the runs. The `history` module finds the releases among them, and
//! the `chart` module turns them into line charts.

mod chart;
mod history;

use std::collections::BTreeMap;

use canarygrid_report::format_count;
use canarygrid_report::html::{mode_label, scrolling};
use canarygrid_wire::UsageSource;
use maud::{Markup, html};
use serde_json::json;

use self::chart::{ChartSize, build_chart};
use self::history::{SeriesChange, SeriesHistory, TrendMetric};
use super::addresses::{Address, CompareAddress, RunListAddress, TrendsAddress, format_side};
use super::view::{INCOMPLETE_REFRESH_MS, ResponseFormat, View, ViewContent, ViewResponse};
use super::widgets::{render_placeholder, render_time};
use crate::context::ViewContext;
use crate::error::{Result, ViewError};
use crate::overview::RunState;
use crate::overview_cache::{OverviewLookup, look_up_overviews};
use crate::run_index::RunIndexEntry;

const DEFAULT_RUN_LIMIT: usize = 400;
/// The form offers to draw these numbers of runs.
const OFFERED_RUN_LIMITS: [usize; 3] = [30, 90, DEFAULT_RUN_LIMIT];
/// No more runs than this are drawn, whatever the address asks for.
const MAX_RUN_LIMIT: usize = 1000;
const MAX_LISTED_CHANGES: usize = 40;

/// This maps the name of each series to its number of runs.
type RunCounts = BTreeMap<String, usize>;

impl View for TrendsAddress {
    fn show(mut self, context: &ViewContext, format: ResponseFormat) -> Result<ViewResponse> {
        let mut entries = context.runs.list()?;
        let run_counts = count_runs_by_series(&entries);
        if self.series.is_none() {
            self.series = find_longest_series(&run_counts);
        }
        entries.retain(|entry| self.series.as_ref() == Some(&entry.series));
        entries.truncate(choose_run_limit(&self));

        let lookups = look_up_overviews(context, &entries, format.overview_time_limit());
        let postponed =
            lookups.iter().filter(|lookup| matches!(lookup, OverviewLookup::Postponed)).count();
        let history = build_history(lookups);

        let markup = html! {
            h1.title[run_counts.is_empty()] { "Trends" }
            @if !run_counts.is_empty() { (render_form(&self, &run_counts)) }
            @if postponed > 0 {
                p.lead role="status" { "Reading " (format_count(postponed, "more run")) "…" }
            }
            @if history.runs.len() > 1 {
                (render_trends(&self, &history)?)
            } @else if postponed == 0 {
                (render_no_trend())
            }
        };
        Ok(ViewResponse::Content(ViewContent {
            tab_path: Some(Self::PATH),
            title: "Trends".to_owned(),
            markup,
            json: json!({
                "series": self.series,
                "all_series": run_counts,
                "runs": history.runs,
                "changes": history.changes,
            }),
            refresh_ms: (postponed > 0).then_some(INCOMPLETE_REFRESH_MS),
        }))
    }
}

/// Counts the runs of each series. A run whose plan is unreadable belongs to no series.
fn count_runs_by_series(entries: &[RunIndexEntry]) -> RunCounts {
    let mut run_counts = RunCounts::new();
    for entry in entries.iter().filter(|entry| entry.created_at.is_some()) {
        *run_counts.entry(entry.series.clone()).or_default() += 1;
    }
    run_counts
}

fn find_longest_series(run_counts: &RunCounts) -> Option<String> {
    let (series, _) = run_counts.iter().max_by_key(|(_, run_count)| **run_count)?;
    Some(series.clone())
}

fn choose_run_limit(address: &TrendsAddress) -> usize {
    address.last.unwrap_or(DEFAULT_RUN_LIMIT).min(MAX_RUN_LIMIT)
}

/// Builds the history from overviews that are ordered newest first. It leaves out runs that did not
/// finish, because their means cover a different set of scenarios.
fn build_history(lookups: Vec<OverviewLookup>) -> SeriesHistory {
    let mut finished_runs = Vec::new();
    for lookup in lookups.into_iter().rev() {
        if let OverviewLookup::Found(overview) = lookup
            && overview.state == RunState::Finished
        {
            finished_runs.push(*overview);
        }
    }
    SeriesHistory::new(finished_runs)
}

fn render_no_trend() -> Markup {
    let advice = html! {
        "A trend needs two finished runs of one schedule, or of the same arms in the same mode."
    };
    render_placeholder("No trend yet", advice)
}

fn render_form(address: &TrendsAddress, run_counts: &RunCounts) -> Markup {
    html! {
        form action=(TrendsAddress::PATH) {
            label { "Schedule, or arms" (render_series_select(address, run_counts)) }
            label.short { "Span" (render_run_limit_select(choose_run_limit(address))) }
            @if let Some(metric) = &address.metric {
                input type="hidden" name="metric" value=(metric);
            }
            button { "Show" }
        }
    }
}

fn render_series_select(address: &TrendsAddress, run_counts: &RunCounts) -> Markup {
    html! {
        select name="series" {
            @for (series, run_count) in run_counts {
                option value=(series) selected[address.series.as_ref() == Some(series)] {
                    (series) ": " (format_count(*run_count, "run"))
                }
            }
        }
    }
}

fn render_run_limit_select(chosen_limit: usize) -> Markup {
    html! {
        select name="last" {
            @for limit in OFFERED_RUN_LIMITS {
                option value=(limit) selected[limit == chosen_limit] { "Last " (limit) " runs" }
            }
        }
    }
}

fn render_trends(address: &TrendsAddress, history: &SeriesHistory) -> Result<Markup> {
    let main_metric = match &address.metric {
        Some(name) => TrendMetric::from_name(name)
            .ok_or_else(|| ViewError::not_found(format!("metric {name:?}")))?,
        None => history.choose_default_metric(),
    };
    let other_metrics =
        TrendMetric::all().filter(|metric| *metric != main_metric && history.has_values(*metric));
    Ok(html! {
        (render_large_chart(address, history, main_metric))
        section {
            h2 { "The other metrics" }
            div.multiples {
                @for metric in other_metrics { (render_small_chart(address, history, metric)) }
            }
        }
        section { h2 { "Releases and other changes" } (render_changes(&history.changes)) }
    })
}

fn render_large_chart(
    address: &TrendsAddress,
    history: &SeriesHistory,
    metric: TrendMetric,
) -> Markup {
    let chart = build_chart(history, metric, ChartSize::Large);
    let has_estimates = history.tokens_source() == UsageSource::Estimated;
    let run_list = RunListAddress { series: address.series.clone(), page: None };
    html! {
        figure {
            p.labels {
                b { (metric.name()) }
                span.muted { "mean per trial" }
                @if let Some(latest) = history.runs.last() { (mode_label(latest.mode)) }
                @if has_estimates { span.tag { "~ marks an estimate" } }
            }
            (chart)
            (chart.legend())
            figcaption.note {
                "Ticks along the top mark releases. A point leads to its run, as does the "
                a href=(run_list.href()) { "list of runs" } "."
            }
        }
    }
}

/// Renders a small chart. Its title links to the page on which this metric has the large chart.
fn render_small_chart(
    address: &TrendsAddress,
    history: &SeriesHistory,
    metric: TrendMetric,
) -> Markup {
    let enlarged = TrendsAddress { metric: Some(metric.name().to_owned()), ..address.clone() };
    html! {
        figure {
            h3 { a href=(enlarged.href()) { (metric.name()) } }
            (build_chart(history, metric, ChartSize::Small))
        }
    }
}

/// Renders the latest changes as a table, newest first.
fn render_changes(changes: &[SeriesChange]) -> Markup {
    if changes.is_empty() {
        return html! { p.note { "No harness version, scenario or model changed in these runs." } };
    }

    let shown = changes.iter().rev().take(MAX_LISTED_CHANGES);
    let hidden = changes.len().saturating_sub(MAX_LISTED_CHANGES);
    let table = html! {
        table.stacking {
            thead { tr { th { "change" } th { "first seen" } td {} } }
            tbody { @for change in shown { (render_change_row(change)) } }
        }
    };
    html! {
        (scrolling(table))
        @if hidden > 0 { p.note { "The JSON has " (format_count(hidden, "earlier change")) "." } }
    }
}

fn render_change_row(change: &SeriesChange) -> Markup {
    let arm = change.arm.as_deref();
    let compare = CompareAddress {
        baseline: Some(format_side(&change.run_before, arm)),
        candidate: Some(format_side(&change.run, arm)),
    };
    html! {
        tr {
            th scope="row" { (change.description) }
            td.muted { (render_time(change.at)) }
            td.figure { a href=(compare.href()) { "Compare with the run before" } }
        }
    }
}
