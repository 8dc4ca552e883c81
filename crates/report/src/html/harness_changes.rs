//! This module renders what changed inside a harness, from the differences between two
//! fingerprints. A setting is shown with its old and new value, and a text is shown as a diff.

use canarygrid_analysis::{Component, Difference, FingerprintChange};
use maud::{Markup, html};

use super::diff::render_text_diff;
use super::widgets::render_note;
use crate::reports::harness_changes::{describe_change, describe_noise, is_noise};

/// The diff of a prompt starts open if it has at most this many lines.
const MAX_OPEN_DIFF_LINES: usize = 16;

/// Renders the changes under a heading for each component. They must be sorted by component, and
/// `None` means that they are unknown.
pub(super) fn render_harness_changes(changes: Option<&[FingerprintChange]>) -> Markup {
    let Some(changes) = changes else {
        return render_note("Unknown: a side has no record of what its harness sent to the model.");
    };
    if changes.is_empty() {
        return render_note("Nothing. Both sent the model the same prompts, tools and settings.");
    }

    let groups = changes.chunk_by(|left, right| left.component == right.component);
    html! {
        div.changes {
            @for group in groups {
                h4 { (choose_heading(group[0].component)) }
                (render_group(group))
            }
        }
    }
}

/// Renders one component's changes, with all the noise folded into one line.
fn render_group(group: &[FingerprintChange]) -> Markup {
    let (noise, changes): (Vec<_>, Vec<_>) = group.iter().partition(|change| is_noise(change));
    html! {
        div {
            @for change in changes { (render_change(change)) }
            @if !noise.is_empty() {
                details {
                    summary { span.muted { (describe_noise(&noise)) } }
                    @for change in noise { (render_change(change)) }
                }
            }
        }
    }
}

fn render_change(change: &FingerprintChange) -> Markup {
    match &change.difference {
        Difference::Setting { before, after } => html! {
            div.setting {
                code { (change.path()) }
                span {
                    del { (Difference::format_value(before)) } " → " ins { (Difference::format_value(after)) }
                }
            }
        },
        Difference::Text { added, removed, moved } => {
            let is_short = added.len() + removed.len() + moved.len() <= MAX_OPEN_DIFF_LINES;
            let is_open = is_short && change.component == Component::PrePrompt;
            html! {
                details open[is_open] {
                    summary { code { (change.path()) } span.muted { (describe_change(change)) } }
                    (render_text_diff(removed, added, moved))
                }
            }
        }
    }
}

fn choose_heading(component: Component) -> &'static str {
    match component {
        Component::Sampling => "Sampling",
        Component::PrePrompt => "Prompt",
        Component::Tools => "Tools",
        Component::Compaction => "Compaction",
        Component::Cache => "Cache",
        Component::Safety => "Safety",
        Component::Telemetry => "Telemetry",
    }
}
