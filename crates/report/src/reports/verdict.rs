//! This module builds the start of a report on an upgrade: its headline, its summary, and then all
//! that blocks it, all that was accepted, and what limits the verdict.

use canarygrid_analysis::{
    ChangeKind, Comparison, IDENTICAL_ARMS, Tier, Verdict, hide_identifiers,
};
use canarygrid_wire::Mode;

use crate::document::{Cell, Document};
use crate::numbers::{format_count, format_percent_change};
use crate::summary::UpgradeSummary;

/// Builds the headline and the summary.
pub(super) fn build_opening(summary: &UpgradeSummary) -> Document {
    let mut document = Document::default();
    document.heading(build_headline(summary));
    document.list(summary.sentences.iter().cloned());
    document
}

fn build_headline(summary: &UpgradeSummary) -> Cell {
    let UpgradeSummary { baseline, candidate, .. } = summary;
    let comparison = summary.deciding_comparison();
    let verdict = summary.ruling().name().to_uppercase();
    let scenarios = format_count(comparison.scenarios.len(), "scenario");
    let scope = if comparison.baseline.mode == Mode::Live { "" } else { ", mechanics only" };
    let money = summary.describe_money();
    Cell::from(format!("{verdict}  {baseline} → {candidate} ({scenarios}{scope}): {money}"))
        .tinted(summary.ruling().tier())
}

/// Returns the lists that follow the summary, each after its title. None of them is empty.
pub(crate) fn list_grounds(summary: &UpgradeSummary) -> Vec<(&'static str, Vec<String>)> {
    let title = if summary.verdict == Verdict::Regression {
        "What blocks:"
    } else {
        "Why there is no pass:"
    };
    let mut lists = vec![
        (title, summary.list_reasons()),
        ("Accepted:", summary.list_accepted()),
        ("Also note:", summary.parts.merge_routes(|_, comparison| list_notes(comparison))),
    ];
    lists.retain(|(_, lines)| !lines.is_empty());
    lists
}

/// Builds the lists that follow the summary. If the verdict is a regression, it also says how to
/// accept that: with `accept_command`, if the caller knows one.
pub(super) fn build_grounds(summary: &UpgradeSummary, accept_command: Option<&str>) -> Document {
    let mut document = Document::default();
    for (title, lines) in list_grounds(summary) {
        document.paragraph(title);
        document.list(lines);
    }
    if let Some(command) = accept_command.filter(|_| summary.verdict == Verdict::Regression) {
        document.paragraph(
            "To take this upgrade all the same, run this and commit the file that it writes:",
        );
        document.code(command);
    }

    let mut entries: Vec<&str> = Vec::new();
    for change in &summary.parts.blocking {
        // An entry with a digest in it is left to the JSON, and to `accept`.
        if let Some(entry) = change.entry.as_deref()
            && (change.kind, change.accepted) == (ChangeKind::Setting, false)
            && hide_identifiers(entry) == entry
            && !entries.contains(&entry)
        {
            entries.push(entry);
        }
    }
    if !entries.is_empty() {
        let entries = entries.join(", ");
        document.paragraph(format!(
            "To accept a setting in every upgrade, add {entries} to gate.accept"
        ));
    }
    document
}

/// Lists what a reader should know along with the verdict, apart from its reasons.
fn list_notes(comparison: &Comparison) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(gate) = &comparison.gate {
        notes.extend(gate.drift.iter().map(|drift| format!("DRIFT: {drift}")));
        if comparison.verdict == Verdict::Inconclusive {
            notes.extend(gate.advice.clone());
        }
        notes.extend(gate.unchecked.clone());
    } else {
        notes.extend(describe_suite_changes(comparison));
    }

    if !comparison.left_out.is_empty() {
        let scenarios = format_count(comparison.left_out.len(), "scenario");
        notes.push(format!("{scenarios} left out, as listed below"));
    }
    // The summary has already named the route, and said that the arms are identical.
    let caveats = comparison.caveats.iter().skip(usize::from(comparison.route().is_some()));
    notes.extend(caveats.filter(|caveat| *caveat != IDENTICAL_ARMS).cloned());
    notes
}

/// Names the metrics that are yellow or red over the whole suite. It leaves out latency, and the
/// money that is in the headline.
fn describe_suite_changes(comparison: &Comparison) -> Option<String> {
    let changes: Vec<String> = comparison
        .suite
        .iter()
        .filter(|(metric, change)| {
            change.tier != Tier::Green && !metric.is_latency() && !metric.is_money()
        })
        .map(|(metric, change)| format!("{} {}", metric.name(), format_percent_change(change)))
        .collect();
    if changes.is_empty() {
        return None;
    }
    Some(format!("over the suite: {}", changes.join(", ")))
}
