//! This module builds the report of `canarygrid compare --by version` on more than two versions.
//!
//! It has one row for each period, and a few lines for each comparison between two periods.

use canarygrid_analysis::{Comparison, Judgement, Metric, Verdict, VersionPeriod};

use super::probes::build_probe_evidence;
use super::verdict::{build_opening, list_grounds};
use crate::document::{Cell, Document};
use crate::numbers::format_metric;
use crate::ruling::Ruling;
use crate::summary::{UpgradeSummary, summarize};

const METRICS: [Metric; 5] = [
    Metric::ToolCallCount,
    Metric::TokensIn,
    Metric::TokensOut,
    Metric::CostUsd,
    Metric::CacheHitRate,
];

/// With more comparisons than this, those that pass appear only in the table.
const MAX_COMPARISONS_ALL_SHOWN: usize = 8;

/// Builds the report. `judgement` holds the comparisons that the periods refer to.
pub fn version_timeline(periods: &[VersionPeriod], judgement: &Judgement) -> Document {
    let comparisons = &judgement.comparisons;
    let summaries = summarize(judgement);
    let shared_points = list_shared_points(&summaries);
    let mut document = Document::default();

    for summary in &summaries {
        if summary.verdict == Verdict::Pass && summaries.len() > MAX_COMPARISONS_ALL_SHOWN {
            continue;
        }
        let mut points = list_points(summary);
        points.retain(|point| !shared_points.contains(point));
        document.append(build_opening(summary));
        document.list(points);
        document.append(build_probe_evidence(&summary.parts.probes));
    }

    document.heading("Timeline, with the means per trial");
    let mut header = vec!["versions", "trials"];
    header.extend(METRICS.map(Metric::name));
    header.push("against the row above");
    document.table(header, periods.iter().map(|period| build_row(period, comparisons)));

    document.list(shared_points);
    document.paragraph("To see two versions in detail, add --baseline-arm and --candidate-arm.");
    document
}

/// Lists the points that every comparison makes, other than its reasons, so they are shown once.
fn list_shared_points(summaries: &[UpgradeSummary]) -> Vec<String> {
    let [first, others @ ..] = summaries else { return Vec::new() };
    let reasons = first.list_reasons();
    let mut shared = list_points(first);
    shared.retain(|point| !others.is_empty() && !reasons.contains(point));
    for summary in others {
        let points = list_points(summary);
        shared.retain(|point| points.contains(point));
    }
    shared
}

fn list_points(summary: &UpgradeSummary) -> Vec<String> {
    list_grounds(summary).into_iter().flat_map(|(_title, lines)| lines).collect()
}

fn build_row(period: &VersionPeriod, comparisons: &[Comparison]) -> Vec<Cell> {
    let summary = &period.summary;
    let mut row =
        vec![Cell::from(&summary.name), Cell::number(summary.trials.values().sum::<usize>())];
    for metric in METRICS {
        let mean = summary.means.get(&metric).copied();
        row.push(Cell::number(format_metric(metric, mean, summary.tokens_source)));
    }

    let comparison = period.comparison.and_then(|position| comparisons.get(position));
    row.push(match comparison.map(Ruling::of) {
        Some(ruling) => Cell::from(ruling.name()).tinted(ruling.tier()),
        None => Cell::from("-"),
    });
    row
}
