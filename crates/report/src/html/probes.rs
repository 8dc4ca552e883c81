//! This module renders the probes of a comparison, each with its evidence.

use canarygrid_analysis::{JudgedProbe, ProbeComparison, ProbeStatus};
use maud::{Markup, html};

use crate::document::Document;
use crate::reports::probes::{build_status_cell, count_probes};

/// Renders the probes that changed, and then the others behind a link. They must be sorted by status.
pub(super) fn render_probes(probes: &[&JudgedProbe]) -> Markup {
    let is_news = |probe: &&JudgedProbe| {
        probe.result.status < ProbeStatus::Unchanged && probe.result.status != ProbeStatus::Known
    };
    let (news, others): (Vec<&JudgedProbe>, Vec<_>) = probes.iter().copied().partition(is_news);
    html! {
        p.note { (count_probes(probes)) }
        @if !news.is_empty() { div.folds { @for probe in news { (render_probe(probe)) } } }
        @if !others.is_empty() {
            details.more {
                summary { "Show the other probes" }
                div.folds { @for probe in others { (render_probe(probe)) } }
            }
        }
    }
}

fn render_probe(JudgedProbe { result, command, .. }: &JudgedProbe) -> Markup {
    let ProbeComparison { probe, question, baseline, candidate, sentence, evidence, .. } = result;
    html! {
        details open[result.regression] {
            summary {
                code { (probe) }
                span { (build_status_cell(result.status)) }
                span { (if sentence.is_empty() { question } else { sentence }) }
            }
            p.note { (question) ": " (baseline) " → " (candidate) }
            ul.note { @for statement in &result.seen { li { (statement) } } }
            (render_quotation(evidence))
            (render_quotation(command))
        }
    }
}

fn render_quotation(text: &str) -> Document {
    let mut document = Document::default();
    document.code(text);
    document
}
