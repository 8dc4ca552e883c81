//! What changed inside a harness, and where a replay diverged.

use canarygrid_analysis::{Component, Difference, FingerprintChange, Replayed, Tier};

use crate::figures::{counted, number};
use crate::{Cell, Document};

/// A summary lists this many changes to a component, and this many names in one change.
const MOST_LISTED: usize = 6;
const SHORT_LINE_CHARS: usize = 70;

/// The report of `diff`: a summary, and with `full` every line as well.
pub fn fingerprint_diff(arms: [&str; 2], changes: &[FingerprintChange], full: bool) -> Document {
    let mut document = Document::default();
    let title = arms.join(" → ");
    if changes.is_empty() {
        document.heading(Cell::from(format!("NO CHANGE  {title}")).tinted(Tier::Green));
        return document;
    }
    document.heading(
        Cell::from(format!("{}  {title}", counted(changes.len(), "change").to_uppercase()))
            .tinted(Tier::Yellow),
    );
    summary(&mut document, changes);
    if !full {
        document.paragraph("--full shows every change, with its text.");
        return document;
    }
    for change in changes {
        document.heading(change.path());
        document.diff(match &change.difference {
            Difference::Setting { before, after } => vec![
                format!("- {}", Difference::spell(before)),
                format!("+ {}", Difference::spell(after)),
            ],
            Difference::Text { added, removed, moved } => {
                let marked = [('-', removed), ('+', added), ('>', moved)].into_iter();
                marked
                    .flat_map(|(mark, lines)| {
                        lines.iter().map(move |line| format!("{mark} {line}"))
                    })
                    .collect()
            }
        });
    }
    document
}

pub(crate) fn summary(document: &mut Document, changes: &[FingerprintChange]) {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for component in Component::ALL {
        let mut ours: Vec<&FingerprintChange> =
            changes.iter().filter(|change| change.component == component).collect();
        // What concerns the whole component comes before what concerns one tool or header.
        ours.sort_by_key(|change| change.field.contains('.'));
        rows.extend(
            ours.iter()
                .take(MOST_LISTED)
                .map(|change| vec![change.path().into(), describe(change).into()]),
        );
        if let Some(more @ 1..) = ours.len().checked_sub(MOST_LISTED) {
            rows.push(vec![component.name().into(), format!("and {more} more").into()]);
        }
    }
    document.table(["inside the harness", "change"], rows);
}

pub fn describe(change: &FingerprintChange) -> String {
    let (added, removed, moved) = match &change.difference {
        Difference::Setting { before, after } => {
            return [before, after].map(|value| shortened(&Difference::spell(value))).join(" → ");
        }
        Difference::Text { added, removed, moved } => (added, removed, moved),
    };
    let changed = || added.iter().chain(removed);
    let size = |lines: &[String]| lines.iter().map(|line| line.chars().count() as f64).sum::<f64>();
    let are_names = changed().all(|line| !line.contains(' '));
    let mut parts = Vec::new();
    if are_names || changed().count() == 1 {
        parts.extend([listed("added", added), listed("removed", removed)].into_iter().flatten());
    } else {
        let growth = size(added) - size(removed);
        let sign = if growth < 0.0 { '-' } else { '+' };
        let unit = if growth.abs() == 1.0 { "character" } else { "characters" };
        parts.push(format!(
            "{} added, {} removed ({sign}{} {unit})",
            counted(added.len(), "line"),
            removed.len(),
            number(growth.abs())
        ));
    }
    parts.extend((!moved.is_empty()).then(|| format!("{} moved", counted(moved.len(), "line"))));
    parts.join("; ")
}

fn listed(verb: &str, names: &[String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MOST_LISTED).map(|name| shortened(name)).collect();
    let rest = match names.len() - shown.len() {
        0 => String::new(),
        more => format!(" and {more} more"),
    };
    (!names.is_empty()).then(|| format!("{verb} {}{rest}", shown.join(", ")))
}

fn shortened(text: &str) -> String {
    if text.chars().count() > SHORT_LINE_CHARS {
        format!("{text:.SHORT_LINE_CHARS$}…")
    } else {
        text.to_owned()
    }
}

pub fn replays(replays: &[Replayed]) -> Document {
    let mut document = Document::default();
    if replays.is_empty() {
        return document;
    }
    let same = replays.iter().filter(|replay| replay.same_patch).count();
    let diverged =
        || replays.iter().filter_map(|replay| Some((replay, replay.divergence.as_ref()?)));
    document.heading(format!(
        "{}: {same} reached the recorded patch, {} diverged",
        counted(replays.len(), "replay"),
        diverged().count()
    ));
    document.list(diverged().map(|(Replayed { arm, scenario, trial, .. }, divergence)| {
        let place = divergence
            .step
            .zip(divergence.tool.as_ref())
            .map(|(step, tool)| format!("at step {step} ({tool})"));
        format!(
            "{arm} on {scenario}, trial {trial}, diverged {}: {}",
            place.as_deref().unwrap_or("by the end"),
            divergence.what
        )
    }));
    document
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_of_names_is_still_told_by_name() {
        let names = |list: &str| list.split(' ').map(String::from).collect();
        let (added, removed) = (names("A B C D E F"), names("G H I J K L M N"));
        let change = FingerprintChange {
            component: Component::Tools,
            field: "offered".into(),
            difference: Difference::Text { added, removed, moved: Vec::new() },
        };
        assert_eq!(
            describe(&change),
            "added A, B, C, D, E, F; removed G, H, I, J, K, L and 2 more"
        );
    }
}
