//! This module builds the section of a report that says which replayed trials diverged from their
//! recordings, and where.

use canarygrid_analysis::ReplayOutcome;

use crate::document::Document;
use crate::numbers::format_count;

/// Builds the section on replayed trials. It is empty if no trial was replayed.
pub fn replays(replays: &[ReplayOutcome]) -> Document {
    let mut document = Document::default();
    if replays.is_empty() {
        return document;
    }

    let same_patch = replays.iter().filter(|replay| replay.same_patch).count();
    let divergences: Vec<String> = replays.iter().filter_map(describe_divergence).collect();
    document.heading(format!(
        "{}: {same_patch} reached the recorded patch, {} diverged",
        format_count(replays.len(), "replay"),
        divergences.len()
    ));
    document.list(divergences);
    document
}

/// Says where the replay diverged, or returns `None` if it followed its recording.
fn describe_divergence(replay: &ReplayOutcome) -> Option<String> {
    let divergence = replay.divergence.as_ref()?;
    let place = match (divergence.step, &divergence.tool) {
        (Some(step), Some(tool)) => format!("at step {step} ({tool})"),
        _ => "by the end".to_owned(),
    };
    Some(format!(
        "{} on {}, trial {}, diverged {place}: {}",
        replay.arm, replay.scenario, replay.trial, divergence.what
    ))
}
