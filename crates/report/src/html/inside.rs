//! What changed inside the harness: settings as before and after, and text as a diff.

use canarygrid_analysis::{Component, Difference, FingerprintChange};
use maud::{Markup, html};

use super::diff;
use crate::describe;

/// A prompt's diff starts open if it is no longer than this.
const OPEN_LINES: usize = 16;

pub(super) fn inside(changes: Option<&[FingerprintChange]>) -> Markup {
    html! {
        @match changes {
            None => p.note { "Unknown: a side has no record of what its harness sent to the model." },
            Some([]) => p.note { "Nothing. Both sent the model the same prompts, tools and settings." },
            Some(changes) => div.changes {
                @for group in changes.chunk_by(|a, b| a.component == b.component) {
                    h4 { (title(group[0].component)) }
                    div { @for it in group { (change(it)) } }
                }
            },
        }
    }
}

fn change(change: &FingerprintChange) -> Markup {
    html! {
        @match &change.difference {
            Difference::Setting { before, after } => div.setting {
                code { (change.path()) }
                span {
                    del { (Difference::spell(before)) } " → " ins { (Difference::spell(after)) }
                }
            },
            Difference::Text { added, removed, moved } => {
                @let is_short = added.len() + removed.len() + moved.len() <= OPEN_LINES;
                details open[is_short && change.component == Component::PrePrompt] {
                    summary { code { (change.path()) } span.muted { (describe(change)) } }
                    (diff::prose(removed, added, moved))
                }
            },
        }
    }
}

fn title(component: Component) -> &'static str {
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
