//! This module describes what changed inside a harness, from the differences between two
//! fingerprints. It builds the report of `canarygrid diff`, and one section of a comparison.

use canarygrid_analysis::{
    ArmSummary, Component, Difference, FingerprintChange, MoneyChange, Tier, list_new_instructions,
};

use crate::document::{Cell, Document};
use crate::money::describe_money;
use crate::numbers::{format_count, format_number};
use crate::text::{shorten_at_word, shorten_to};

const MAX_CHANGES_PER_COMPONENT: usize = 6;
const MAX_NAMES_PER_CHANGE: usize = 6;
/// A longer name or value is shortened in the summary.
const MAX_VALUE_CHARS: usize = 70;
const MAX_INSTRUCTIONS: usize = 30;
const MAX_INSTRUCTION_CHARS: usize = 160;

/// Builds the report of the changes between two arms. It always has a summary. If `full` is true,
/// it also has every changed line.
pub fn fingerprint_diff(arms: [&str; 2], changes: &[FingerprintChange], full: bool) -> Document {
    build_report(&arms.join(" → "), changes, full)
}

/// Builds the same report as [`fingerprint_diff`], with the change in money in its headline.
pub(crate) fn arm_diff(
    [before, after]: [&ArmSummary; 2],
    changes: &[FingerprintChange],
    full: bool,
) -> Document {
    let money = describe_money(&MoneyChange::between(before, after));
    build_report(&format!("{} → {}: {money}", before.title(), after.title()), changes, full)
}

fn build_report(title: &str, changes: &[FingerprintChange], full: bool) -> Document {
    let mut document = Document::default();
    if changes.is_empty() {
        document.heading(Cell::from(format!("NO CHANGE  {title}")).tinted(Tier::Green));
        return document;
    }

    let count = format_count(changes.len(), "change").to_uppercase();
    document.heading(Cell::from(format!("{count}  {title}")).tinted(Tier::Yellow));
    document.list(changes.iter().filter_map(FingerprintChange::describe_loss));
    document.append(build_change_summary(changes));
    document.append(build_instructions(changes, full));
    if full {
        document.append(build_all_diffs(changes));
    } else {
        document.paragraph("--full shows every change, with its text.");
    }
    document
}

/// Builds a section for each change, with all its lines.
pub(super) fn build_all_diffs(changes: &[FingerprintChange]) -> Document {
    let mut document = Document::default();
    for change in changes {
        document.heading(change.path());
        document.diff(build_diff_lines(&change.difference));
    }
    document
}

fn build_diff_lines(difference: &Difference) -> Vec<String> {
    match difference {
        Difference::Setting { before, after } => vec![
            format!("- {}", Difference::format_value(before)),
            format!("+ {}", Difference::format_value(after)),
        ],
        Difference::Text { added, removed, moved } => {
            let mut lines = Vec::new();
            lines.extend(removed.iter().map(|line| format!("- {line}")));
            lines.extend(added.iter().map(|line| format!("+ {line}")));
            lines.extend(moved.iter().map(|line| format!("> {line}")));
            lines
        }
    }
}

/// Quotes the instructions that the system prompt gained. No metric of a scripted trial shows what
/// an instruction does, so a person has to read it.
pub(super) fn build_instructions<'a>(
    changes: impl IntoIterator<Item = &'a FingerprintChange>,
    full: bool,
) -> Document {
    let max_chars = if full { usize::MAX } else { MAX_INSTRUCTION_CHARS };
    let quote = |text: &String| format!("\"{}\"", shorten_at_word(text, max_chars));
    let mut quotes: Vec<String> = list_new_instructions(changes).iter().map(quote).collect();
    if !full && quotes.len() > MAX_INSTRUCTIONS {
        let hidden = quotes.split_off(MAX_INSTRUCTIONS).len();
        quotes.push(format!("and {hidden} more, which --full shows"));
    }

    let mut document = Document::default();
    if !quotes.is_empty() {
        document.paragraph("The system prompt gains:");
        document.list(quotes);
    }
    document
}

/// Builds a table with the first few changes to each component, and one row for all the noise.
pub(super) fn build_change_summary(changes: &[FingerprintChange]) -> Document {
    let (noise, changes): (Vec<_>, Vec<_>) = changes.iter().partition(|change| is_noise(change));
    let mut rows: Vec<Vec<Cell>> = Component::ALL
        .into_iter()
        .flat_map(|component| build_component_rows(component, &changes))
        .collect();
    if !noise.is_empty() {
        rows.push(vec![Component::Telemetry.name().into(), describe_noise(&noise).into()]);
    }

    let mut document = Document::default();
    document.table(["inside the harness", "change"], rows);
    document
}

/// Returns whether the change is to a header or to metadata, which only describe the client. A header
/// that lists beta features is the exception, because a gateway may refuse one.
pub(crate) fn is_noise(change: &FingerprintChange) -> bool {
    let describes_client = ["header.", "metadata.", "client_metadata."]
        .iter()
        .any(|start| change.field.starts_with(start));
    change.component == Component::Telemetry && describes_client && !change.field.contains("-beta")
}

pub(crate) fn describe_noise(noise: &[&FingerprintChange]) -> String {
    format!("{} to headers and metadata", format_count(noise.len(), "change"))
}

fn build_component_rows(
    component: Component,
    all_changes: &[&FingerprintChange],
) -> Vec<Vec<Cell>> {
    let mut changes = all_changes.to_vec();
    changes.retain(|change| change.component == component);
    // A field with a dot is about one tool or header. Changes to the whole component come first.
    changes.sort_by_key(|change| change.field.contains('.'));
    let shown =
        if component == Component::Sampling { usize::MAX } else { MAX_CHANGES_PER_COMPONENT };

    let mut rows = Vec::new();
    for change in changes.iter().take(shown) {
        rows.push(vec![change.path().into(), describe_change(change).into()]);
    }
    if changes.len() > shown {
        let hidden = format_count(changes.len() - shown, "other change");
        rows.push(vec![component.name().into(), format!("and {hidden}").into()]);
    }
    rows
}

/// Describes a change in one line, such as `added Glob, Grep; removed LS`.
pub fn describe_change(change: &FingerprintChange) -> String {
    match &change.difference {
        Difference::Setting { before, after } => {
            let before = shorten(&Difference::format_value(before));
            let after = shorten(&Difference::format_value(after));
            format!("{before} → {after}")
        }
        Difference::Text { added, removed, moved } => match change.renamed_tools().as_slice() {
            [] => describe_text_change(added, removed, moved),
            renamed => describe_renaming(added, removed, renamed),
        },
    }
}

/// Describes a change to a list of tools, in which `renamed` has some old and new names.
fn describe_renaming(added: &[String], removed: &[String], renamed: &[(&str, &str)]) -> String {
    let [added, removed] = [added, removed].map(|names| {
        let mut names = names.to_vec();
        names.retain(|name| renamed.iter().all(|(old, new)| name != old && name != new));
        names
    });
    let mut parts = vec![describe_text_change(&added, &removed, &[])];
    parts.retain(|part| !part.is_empty());
    parts.extend(renamed.iter().map(|(old, new)| format!("renamed {old} to {new}")));
    parts.join("; ")
}

/// Quotes the changed lines if they are names, or if there is only one. Otherwise it counts them.
fn describe_text_change(added: &[String], removed: &[String], moved: &[String]) -> String {
    let are_names = added.iter().chain(removed).all(|line| !line.contains(' '));
    let is_one_line = added.len() + removed.len() == 1;

    let mut parts = Vec::new();
    if are_names || is_one_line {
        if !added.is_empty() {
            parts.push(format!("added {}", join_names(added)));
        }
        if !removed.is_empty() {
            let names: Vec<String> = removed.iter().map(|name| shorten(name)).collect();
            // What is gone may be a loss, so all of it is named.
            parts.push(format!("removed {}", names.join(", ")));
        }
    } else {
        parts.push(describe_size_change(added, removed));
    }
    if !moved.is_empty() {
        parts.push(format!("{} moved", format_count(moved.len(), "line")));
    }
    parts.join("; ")
}

/// Returns a text such as `3 lines added, 1 removed (+120 characters)`.
pub(crate) fn describe_size_change(added: &[String], removed: &[String]) -> String {
    let added_chars = count_chars(added);
    let removed_chars = count_chars(removed);
    let difference = added_chars.abs_diff(removed_chars);

    let sign = if added_chars < removed_chars { '-' } else { '+' };
    let unit = if difference == 1 { "character" } else { "characters" };
    format!(
        "{} added, {} removed ({sign}{} {unit})",
        format_count(added.len(), "line"),
        removed.len(),
        format_number(difference as f64)
    )
}

fn count_chars(lines: &[String]) -> usize {
    lines.iter().map(|line| line.chars().count()).sum()
}

/// Joins the first few names with commas, and says how many more there are.
fn join_names(names: &[String]) -> String {
    let shown: Vec<String> =
        names.iter().take(MAX_NAMES_PER_CHANGE).map(|name| shorten(name)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        hidden => format!("{} and {hidden} more", shown.join(", ")),
    }
}

fn shorten(text: &str) -> String {
    shorten_to(text, MAX_VALUE_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_names(names: &str) -> Vec<String> {
        names.split(' ').map(String::from).collect()
    }

    #[test]
    fn many_changed_tools_are_listed_by_name() {
        let change = FingerprintChange {
            component: Component::Tools,
            field: "offered".into(),
            difference: Difference::Text {
                added: split_names("A B C D E F X Y"),
                removed: split_names("G H I J K L M N"),
                moved: Vec::new(),
            },
        };
        assert_eq!(
            describe_change(&change),
            "added A, B, C, D, E, F and 2 more; removed G, H, I, J, K, L, M, N"
        );
    }

    fn change_text(
        component: Component,
        field: &str,
        lines: [Vec<String>; 3],
    ) -> FingerprintChange {
        let [added, removed, moved] = lines;
        let difference = Difference::Text { added, removed, moved };
        FingerprintChange { component, field: field.into(), difference }
    }

    #[test]
    fn a_renamed_tool_is_neither_added_nor_removed() {
        let lines = [split_names("Agent"), split_names("Grep Task"), vec!["Task → Agent".into()]];
        let change = change_text(Component::Tools, "offered", lines);
        assert_eq!(describe_change(&change), "removed Grep; renamed Task to Agent");
    }

    #[test]
    fn a_new_limit_is_quoted_first_although_it_comes_last() {
        let mut added = split_names("One. Two. Three. Four.");
        added.push("Reply in 9 words.".into());
        let change = change_text(Component::PrePrompt, "system", [added, Vec::new(), Vec::new()]);

        let text = build_instructions([&change], false).to_terminal(false);
        assert!(text.contains("gains:\n\n  - \"Reply in 9 words.\"\n  - \"One.\""), "{text}");
    }
}
