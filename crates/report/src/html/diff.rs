//! Lines that were added and removed.

use std::collections::HashSet;

use maud::{Markup, Render, html};
use similar::{Algorithm, DiffTag};

use crate::figures::counted;

const MAX_LINES: usize = 1500;
/// Longer lines are not searched for the words that changed.
const MAX_REWORDED_BYTES: usize = 4000;
/// How far ahead a removed line's new wording is looked for.
const LOOKAHEAD: usize = 40;

pub(super) fn patch(text: &str) -> Markup {
    let mut in_header = false;
    let lines = text.lines().filter_map(|text| {
        if let Some(paths) = text.strip_prefix("diff --git ") {
            in_header = true;
            let path = paths.rsplit_once(" b/").map_or(paths, |(_, path)| path);
            return Some(html! { div.file { (path) } });
        }
        in_header &= !text.starts_with("@@");
        let repeats_the_path = ["index ", "--- ", "+++ "].iter().any(|it| text.starts_with(it));
        match text.split_at_checked(1) {
            _ if in_header && repeats_the_path => None,
            Some(("+", rest)) => Some(added(rest)),
            Some(("-", rest)) => Some(removed(rest)),
            Some((" ", rest)) => Some(html! { div.kept { (rest) } }),
            _ => Some(html! { div.aside { (text) } }),
        }
    });
    block(lines)
}

/// A removed line that was only reworded stands above its new wording, with those words marked.
pub(super) fn prose(old: &[String], new: &[String], moved: &[String]) -> Markup {
    let (mut lines, mut unpaired) = (Vec::new(), new);
    for before in old {
        let Some(at) = unpaired.iter().take(LOOKAHEAD).position(|it| resembles(before, it)) else {
            lines.push(removed(before));
            continue;
        };
        let [before, after] = rewording(before, &unpaired[at]);
        lines.extend(unpaired[..at].iter().map(added).chain([removed(before), added(after)]));
        unpaired = &unpaired[at + 1..];
    }
    let moved = moved.iter().map(|text| html! { div.moved { (text) } });
    block(lines.into_iter().chain(unpaired.iter().map(added)).chain(moved))
}

fn block(mut lines: impl Iterator<Item = Markup>) -> Markup {
    html! {
        div.diff {
            @for line in lines.by_ref().take(MAX_LINES) { (line) }
            @if let more @ 1.. = lines.count() { div.aside { "and " (counted(more, "more line")) } }
        }
    }
}

fn added(text: impl Render) -> Markup {
    html! { ins { (text) } }
}

fn removed(text: impl Render) -> Markup {
    html! { del { (text) } }
}

/// Whether they have at least half of their words in common.
fn resembles(before: &str, after: &str) -> bool {
    if before.len().max(after.len()) > MAX_REWORDED_BYTES {
        return false;
    }
    let [ours, theirs] = [before, after].map(|it| HashSet::<_>::from_iter(it.split_whitespace()));
    2 * ours.intersection(&theirs).count() >= ours.len().max(theirs.len())
}

fn rewording(before: &str, after: &str) -> [Markup; 2] {
    let words = [before, after].map(|text| Vec::from_iter(text.split_inclusive(' ')));
    let operations = similar::capture_diff_slices(Algorithm::Myers, &words[0], &words[1]);
    [0, 1].map(|side| {
        html! {
            @for operation in &operations {
                @let range = if side == 0 { operation.old_range() } else { operation.new_range() };
                @let text = words[side][range].concat();
                @if operation.tag() == DiffTag::Equal || text.is_empty() { (text) }
                @else { mark { (text) } }
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reworded_line_stands_by_its_original() {
        let old = ["Gone.", "Keep replies short and plain."].map(String::from);
        let new = ["Brand new.", "Keep replies long and plain."].map(String::from);
        assert_eq!(
            prose(&old, &new, &[]).into_string(),
            "<div class=\"diff\"><del>Gone.</del><ins>Brand new.</ins>\
             <del>Keep replies <mark>short </mark>and plain.</del>\
             <ins>Keep replies <mark>long </mark>and plain.</ins></div>"
        );
    }

    #[test]
    fn a_removed_line_of_dashes_is_no_header() {
        let text = "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +0,0 @@\n--- why";
        assert_eq!(
            patch(text).into_string(),
            "<div class=\"diff\"><div class=\"file\">q.sql</div>\
             <div class=\"aside\">@@ -1 +0,0 @@</div><del>-- why</del></div>"
        );
    }
}
