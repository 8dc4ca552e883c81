//! This module renders the page of a harness's history: two charts, and then each release.

use canarygrid_analysis::Verdict;
use canarygrid_wire::Route;
use maud::{Markup, html};

use super::harness_changes::render_harness_changes;
use super::line_chart::{Line, LineChart, Mark, Point};
use super::page::Page;
use crate::changelog::{Changelog, ChangelogEntry, RouteFigures};
use crate::numbers::{format_dollars, format_number};
use crate::reports::history::{
    build_change_table, build_verdict_cell, format_title, list_conclusions, list_probe_changes,
};

/// One of the figures that each release has.
struct Figure {
    title: &'static str,
    read: fn(&RouteFigures) -> Option<f64>,
    format: fn(f64) -> String,
}

const FIGURES: [Figure; 2] = [
    Figure {
        title: "Dollars a task, by estimate",
        read: |figures| figures.usd_per_task,
        format: format_dollars,
    },
    Figure {
        title: "Characters of prompt and tools",
        read: |figures| figures.prompt_characters.map(|count| count as f64),
        format: format_number,
    },
];

/// Renders `changelog` as one HTML document that needs no server.
pub fn standalone_history(changelog: &Changelog) -> String {
    let navigation = html! { span.muted { "History" } };
    let content = history(changelog, &|_| None);
    Page { title: format_title(changelog), navigation, content, refresh_ms: None }.render()
}

/// Renders the content of a history's page. `link` returns the address of the run with a given name.
pub fn history(changelog: &Changelog, link: &dyn Fn(&str) -> Option<String>) -> Markup {
    html! {
        h1 { (format_title(changelog)) }
        p.lead { (list_conclusions(changelog).join(" ")) }
        div.columns {
            @for figure in &FIGURES {
                @let chart = build_chart(changelog, figure);
                figure { h3 { (figure.title) } (chart) (chart.legend()) }
            }
        }
        p.note { "A mark above a chart is a release that blocks." }
        section {
            h2 { "Releases" }
            div.folds {
                @for (index, entry) in changelog.releases.iter().enumerate().skip(1).rev() {
                    (render_release(index, entry, entry.run.as_deref().and_then(link)))
                }
            }
        }
    }
}

fn render_release(index: usize, entry: &ChangelogEntry, run_address: Option<String>) -> Markup {
    html! {
        details id=(format_release_id(index)) {
            summary {
                code { (entry.version) }
                span { (build_verdict_cell(entry)) }
                span { (entry.summary.first().map_or("", String::as_str)) }
            }
            ul.summary {
                @for sentence in entry.summary.iter().skip(1) { li { (sentence) } }
                @for sentence in list_probe_changes(entry) { li { (sentence) } }
            }
            ul.note { @for reason in &entry.reasons { li { (reason) } } }
            @if entry.diffs.is_empty() {
                (build_change_table(entry))
            } @else {
                (render_harness_changes(Some(&entry.diffs)))
            }
            p.onward {
                @if let Some(baseline) = &entry.baseline { span.muted { "Compared with " (baseline) } }
                @if let Some(address) = run_address { a href=(address) { "The whole report" } }
            }
        }
    }
}

fn build_chart(changelog: &Changelog, figure: &Figure) -> LineChart {
    let releases = &changelog.releases;
    let last = releases.len().saturating_sub(1);
    let place = |index: usize| index as f64 / last.max(1) as f64;

    let mut lines = Vec::new();
    for &route in Route::ALL {
        let points = releases.iter().enumerate().map(|(index, entry)| {
            let value =
                entry.figures.iter().find(|found| found.route == route).and_then(figure.read);
            let tooltip =
                value.map(|value| format!("{}: {}", entry.version, (figure.format)(value)));
            let link = tooltip.map(|text| (format!("#{}", format_release_id(index.max(1))), text));
            Point { at: place(index), value, link }
        });
        let points: Vec<Point> = points.collect();
        if points.iter().any(|point| point.value.is_some()) {
            lines.push(Line { name: format!("{route} route"), points });
        }
    }

    let label = |index: usize| Some((place(index), releases.get(index)?.version.clone()));
    let blocks = |index: &usize| releases[*index].verdict == Some(Verdict::Regression);
    let marks = (0..releases.len()).filter(blocks).filter_map(label);
    LineChart {
        description: format!("{} in each release", figure.title),
        lines,
        marks: marks.map(|(at, label)| Mark { at, label }).collect(),
        dates: [0, last].into_iter().filter_map(label).collect(),
        write: Box::new(figure.format),
    }
}

fn format_release_id(index: usize) -> String {
    format!("release-{index}")
}
