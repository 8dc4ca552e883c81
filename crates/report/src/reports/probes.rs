//! This module builds the sections of a report that show what the probes found.

use canarygrid_analysis::{
    JudgedProbe, ProbeComparison, ProbeReading, ProbeStatus, ProbesByArm, Tier,
};

use crate::document::{Cell, Document};
use crate::numbers::format_count;

/// Builds a line for each arm of a run that was probed, which says how many findings it has.
pub fn probed_arms(probes: &ProbesByArm) -> Document {
    let mut document = Document::default();
    for (arm, found) in probes {
        let is_lost = |readings: &[ProbeReading]| readings.iter().all(ProbeReading::is_lost);
        let lost = found.findings.iter().filter(|finding| is_lost(&finding.readings)).count();
        let total = format_count(found.findings.len(), "probe");
        document.paragraph(match &found.unfinished {
            Some(reason) => format!("The probes did not finish on {arm}: {reason}."),
            None if lost > 0 => format!("{lost} of {total} gave no finding on {arm}."),
            None => format!("The run holds the findings of {total} on {arm}."),
        });
    }
    document
}

/// Builds the evidence of each regression, with the command that repeats it.
pub(crate) fn build_probe_evidence(probes: &[&JudgedProbe]) -> Document {
    let mut document = Document::default();
    for probe in probes.iter().filter(|probe| probe.result.regression) {
        let ProbeComparison { probe: name, question, baseline, candidate, evidence, .. } =
            &probe.result;
        document.paragraph(format!("{name} ({question}): {baseline} → {candidate}"));
        document.code(evidence);
        document.code(&probe.command);
    }
    document
}

/// Builds a short account of the probes: their counts, the known faults by name, and a row for each
/// other probe that has something to say.
pub(crate) fn build_probe_summary(probes: &[&JudgedProbe]) -> Document {
    let mut document = Document::default();
    if probes.is_empty() {
        return document;
    }
    document.paragraph(count_probes(probes));
    document.append(build_probe_table(probes.iter().copied().filter(|probe| is_news(probe))));

    let known = probes.iter().filter(|probe| probe.result.status == ProbeStatus::Known);
    let names: Vec<&str> = known.map(|probe| probe.result.probe.as_str()).collect();
    if !names.is_empty() {
        document.paragraph(format!("Known faults, which do not block: {}.", names.join(", ")));
    }
    document
}

/// Builds a table with one row for each of the probes.
pub(crate) fn build_probe_table<'a>(probes: impl IntoIterator<Item = &'a JudgedProbe>) -> Document {
    let rows = probes.into_iter().map(|probe| {
        let ProbeComparison { probe, question, baseline, candidate, status, .. } = &probe.result;
        let status = build_status_cell(*status);
        vec![probe.into(), status, question.into(), baseline.into(), candidate.into()]
    });
    let mut document = Document::default();
    document.table(["probe", "result", "question", "baseline", "candidate"], rows);
    document
}

/// Returns a sentence such as "84 probes: 1 regression, 83 unchanged." They must be sorted by status.
pub(crate) fn count_probes(probes: &[&JudgedProbe]) -> String {
    let counts: Vec<String> = probes
        .chunk_by(|left, right| left.result.status == right.result.status)
        .map(|group| match group[0].result.status {
            ProbeStatus::Regression => format_count(group.len(), "regression"),
            status => format!("{} {}", group.len(), name_status(status)),
        })
        .collect();
    format!("{}: {}.", format_count(probes.len(), "probe"), counts.join(", "))
}

fn is_news(probe: &JudgedProbe) -> bool {
    use ProbeStatus::{DoesNotApply, Known, NotCompared, Regression, Unchanged};
    // A regression has a paragraph of its own, with its evidence.
    !matches!(probe.result.status, Regression | Known | Unchanged | NotCompared | DoesNotApply)
}

pub(crate) fn build_status_cell(status: ProbeStatus) -> Cell {
    let cell = Cell::from(name_status(status));
    match status {
        ProbeStatus::Regression => cell.tinted(Tier::Red),
        ProbeStatus::Unknown | ProbeStatus::Unstable => cell.tinted(Tier::Yellow),
        ProbeStatus::Improved => cell.tinted(Tier::Green),
        _ => cell,
    }
}

/// Returns the word for a status in a report.
pub(crate) fn name_status(status: ProbeStatus) -> &'static str {
    match status {
        ProbeStatus::Regression => "regression",
        ProbeStatus::Unknown => "unknown",
        ProbeStatus::Accepted => "accepted",
        ProbeStatus::Unstable => "unstable",
        ProbeStatus::Known => "known",
        ProbeStatus::Improved => "improved",
        ProbeStatus::Unchanged => "unchanged",
        ProbeStatus::NotCompared => "not compared",
        ProbeStatus::DoesNotApply => "not applicable",
        _ => "changed",
    }
}
