//! This module infers a manifest's regular expressions from what a harness sent.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use canarygrid_analysis::{Difference, FingerprintChange};
use regex::Regex;

use super::trial::{CheckedTrial, EXIT_CODE};

/// A pattern starts with about this much of the text before what it is about.
const LABEL_BYTES: usize = 20;

/// This matches a digit, and what the built-in masks put in place of text.
static CHANGING_PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d|<(id|date|varies|version|number)>").expect("the pattern is valid")
});

/// Returns a pattern for the failed command's result, unless that is marked as a failure already.
pub(super) fn propose_failed_result(trial: &CheckedTrial) -> Option<String> {
    let mut calls = trial.transcript.as_ref()?.steps.iter().flat_map(|step| &step.tool_calls);
    if calls.any(|call| call.extra.failed == Some(true)) {
        return None;
    }
    let request = trial.last_request();
    let mut lines = request.tool_results().rev().flat_map(|result| result.content.lines());
    lines.find_map(|line| {
        let label = take_label(line.rsplit_once(EXIT_CODE)?.0);
        let names_a_code =
            ["code", "status"].iter().any(|word| label.to_lowercase().contains(word));
        names_a_code.then(|| format!("{}[1-9]", regex::escape(label)))
    })
}

/// Returns a pattern for each line that has the same start in two runs, and then differs.
pub(super) fn propose_masks(changes: &[FingerprintChange]) -> BTreeSet<String> {
    let mut patterns = BTreeSet::new();
    for change in changes {
        match &change.difference {
            Difference::Text { added, removed, .. } => {
                let pairs = removed.iter().zip(added);
                patterns.extend(pairs.filter_map(|(one, other)| describe_difference(one, other)));
            }
            Difference::Setting { before, after } => {
                let pair = before.as_str().zip(after.as_str());
                patterns.extend(pair.and_then(|(one, other)| describe_difference(one, other)));
            }
        }
    }
    patterns
}

/// The pattern matches a label and the rest of a word if only that differs, or else of the line.
fn describe_difference(one: &str, other: &str) -> Option<String> {
    let shared = one.char_indices().zip(other.chars()).find(|((_, left), right)| left != right);
    let start = &one[..shared.map_or(one.len().min(other.len()), |((index, _), _)| index)];
    // The part that varies may begin with the same characters by chance.
    let start = start.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '-');
    let start = cut_at_changing_part(start);
    let label = take_label(start);
    if !label.contains(char::is_alphabetic) {
        return None;
    }

    let [one, other] = [one, other].map(|line| line[start.len()..].split_once(' '));
    let is_one_word = one.map(|(_, rest)| rest) == other.map(|(_, rest)| rest);
    Some(regex::escape(label) + if is_one_word { r"\S*" } else { ".*" })
}

/// Cuts the last word of `text` at its first digit or masked part, which another day may change.
fn cut_at_changing_part(text: &str) -> &str {
    let word_start = text.rfind(' ').unwrap_or(0);
    CHANGING_PART.find_at(text, word_start).map_or(text, |found| &text[..found.start()])
}

/// Returns the last whole words of `text`, after any part that changes.
fn take_label(text: &str) -> &str {
    let mut label = CHANGING_PART.split(text).last().unwrap_or_default();
    while label.len() > LABEL_BYTES
        && let Some((_, rest)) = label.split_once([' ', ','])
    {
        label = rest;
    }
    label.trim_start_matches([' ', ','])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proposed_mask_makes_two_lines_the_same_and_keeps_their_other_words() {
        for (one, other, kept) in [
            ("Use session a1f now", "Use session a2c now", " now"),
            ("Café host: nord 12", "Café host: süd 9 b", ""),
            ("on <id>, pid=41", "on <id>, pid=417", "on <id>, "),
            ("<now><date>-01T10:03</now>", "<now><date>-01T10:04</now>", ""),
        ] {
            let pattern = Regex::new(&describe_difference(one, other).unwrap()).unwrap();
            assert_eq!([one, other].map(|line| pattern.replace(line, "")), [kept, kept]);
        }
    }

    #[test]
    fn lines_with_no_label_get_no_mask_because_it_would_hide_everything() {
        assert_eq!(describe_difference("12 apples", "13 apples"), None);
    }
}
