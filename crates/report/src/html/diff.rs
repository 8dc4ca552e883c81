//! This module renders added and removed lines. It shows both an agent's Git patch and the changes
//! to a harness's prompt.

use std::collections::HashSet;

use maud::{Markup, Render, html};
use similar::{Algorithm, DiffTag};

use crate::numbers::format_count;

const MAX_SHOWN_LINES: usize = 1500;
/// A longer line is never treated as reworded, so its words are not compared.
const MAX_REWORDED_BYTES: usize = 4000;
/// The new wording of a removed line is searched for among this many added lines.
const REWORDING_SEARCH_LINES: usize = 40;
/// In a file's header, lines that start with these add nothing to the file's path, and are hidden.
const HIDDEN_HEADER_PREFIXES: [&str; 3] = ["index ", "--- ", "+++ "];

/// Renders a patch in the format of `git diff`.
pub(crate) fn render_patch(patch: &str) -> Markup {
    let mut lines = Vec::new();
    let mut in_file_header = false;
    for line in patch.lines() {
        if let Some(paths) = line.strip_prefix("diff --git ") {
            in_file_header = true;
            lines.push(render_file_name(paths));
            continue;
        }
        if line.starts_with("@@") {
            in_file_header = false;
        }

        let is_hidden =
            in_file_header && HIDDEN_HEADER_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
        if !is_hidden {
            lines.push(render_patch_line(line));
        }
    }
    render_block(&lines)
}

/// Renders the new path from a text such as `a/old.rs b/new.rs`.
fn render_file_name(paths: &str) -> Markup {
    let new_path = paths.rsplit_once(" b/").map_or(paths, |(_, path)| path);
    html! { div.file { (new_path) } }
}

fn render_patch_line(line: &str) -> Markup {
    match line.split_at_checked(1) {
        Some(("+", text)) => render_added(text),
        Some(("-", text)) => render_removed(text),
        Some((" ", text)) => html! { div.kept { (text) } },
        _ => html! { div.aside { (line) } },
    }
}

/// Renders the changes to a text such as a prompt. A line that was only reworded is shown directly
/// above its new wording, and the words that differ are highlighted.
pub(super) fn render_text_diff(removed: &[String], added: &[String], moved: &[String]) -> Markup {
    let mut lines = Vec::new();
    let mut remaining_added = added;
    for old_line in removed {
        match find_rewording(old_line, remaining_added) {
            Some(index) => {
                lines.extend(remaining_added[..index].iter().map(render_added));
                lines.extend(render_rewording(old_line, &remaining_added[index]));
                remaining_added = &remaining_added[index + 1..];
            }
            None => lines.push(render_removed(old_line)),
        }
    }
    lines.extend(remaining_added.iter().map(render_added));
    lines.extend(moved.iter().map(|line| html! { div.moved { (line) } }));
    render_block(&lines)
}

/// Returns the index of the first of `new_lines` that looks like a rewording of `old_line`.
fn find_rewording(old_line: &str, new_lines: &[String]) -> Option<usize> {
    new_lines
        .iter()
        .take(REWORDING_SEARCH_LINES)
        .position(|new_line| is_rewording(old_line, new_line))
}

/// Returns whether the two lines have at least half of their words in common.
fn is_rewording(old_line: &str, new_line: &str) -> bool {
    if old_line.len().max(new_line.len()) > MAX_REWORDED_BYTES {
        return false;
    }
    let old_words: HashSet<&str> = old_line.split_whitespace().collect();
    let new_words: HashSet<&str> = new_line.split_whitespace().collect();
    let shared = old_words.intersection(&new_words).count();
    2 * shared >= old_words.len().max(new_words.len())
}

/// Renders the old line and the new line, and highlights the words that differ in each.
fn render_rewording(old_line: &str, new_line: &str) -> [Markup; 2] {
    let old_words: Vec<&str> = old_line.split_inclusive(' ').collect();
    let new_words: Vec<&str> = new_line.split_inclusive(' ').collect();
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words);

    let old_markup = html! {
        @for operation in &operations {
            (render_words(&old_words[operation.old_range()], operation.tag()))
        }
    };
    let new_markup = html! {
        @for operation in &operations {
            (render_words(&new_words[operation.new_range()], operation.tag()))
        }
    };
    [render_removed(old_markup), render_added(new_markup)]
}

fn render_words(words: &[&str], tag: DiffTag) -> Markup {
    let text = words.concat();
    if tag == DiffTag::Equal || text.is_empty() {
        text.render()
    } else {
        html! { mark { (text) } }
    }
}

fn render_added(text: impl Render) -> Markup {
    html! { ins { (text) } }
}

fn render_removed(text: impl Render) -> Markup {
    html! { del { (text) } }
}

fn render_block(lines: &[Markup]) -> Markup {
    let hidden = lines.len().saturating_sub(MAX_SHOWN_LINES);
    html! {
        div.diff {
            @for line in lines.iter().take(MAX_SHOWN_LINES) { (line) }
            @if hidden > 0 { div.aside { "and " (format_count(hidden, "more line")) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reworded_line_is_shown_below_its_original() {
        let removed = ["Gone.", "Keep replies short and plain."].map(String::from);
        let added = ["Brand new.", "Keep replies long and plain."].map(String::from);
        assert_eq!(
            render_text_diff(&removed, &added, &[]).into_string(),
            "<div class=\"diff\"><del>Gone.</del><ins>Brand new.</ins>\
             <del>Keep replies <mark>short </mark>and plain.</del>\
             <ins>Keep replies <mark>long </mark>and plain.</ins></div>"
        );
    }

    #[test]
    fn a_removed_line_that_starts_with_dashes_is_not_taken_for_a_header() {
        let patch = "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +0,0 @@\n--- why";
        assert_eq!(
            render_patch(patch).into_string(),
            "<div class=\"diff\"><div class=\"file\">q.sql</div>\
             <div class=\"aside\">@@ -1 +0,0 @@</div><del>-- why</del></div>"
        );
    }
}
