//! This module tells the instructions that a system prompt gained from those that were reworded.

use std::collections::BTreeSet;

use super::change::{Difference, FingerprintChange};
use super::fields::Component;

/// A sentence is a rewording if a line that was removed has this share of its words.
const MIN_REWORDED_SHARE: f64 = 0.7;

/// Returns what `changes` add to the main system prompt: for each added line, its sentences that
/// reword no removed line. Each is listed once, and headings, tags and keys are left out.
///
/// Lines that set a quantity come first, because a model follows those to the letter.
pub fn list_new_instructions<'a>(
    changes: impl IntoIterator<Item = &'a FingerprintChange>,
) -> Vec<String> {
    let mut instructions = Vec::new();
    for text in changes.into_iter().flat_map(FingerprintChange::list_new_text) {
        if !instructions.contains(&text) {
            instructions.push(text);
        }
    }
    instructions.sort_by_key(|text| !sets_a_quantity(text));
    instructions
}

impl FingerprintChange {
    fn list_new_text(&self) -> Vec<String> {
        let Difference::Text { added, removed, .. } = &self.difference else { return Vec::new() };
        if self.component != Component::PrePrompt || self.field != "system" {
            return Vec::new();
        }

        let old_vocabularies: Vec<_> = removed.iter().map(|line| list_words(line)).collect();
        let is_new = |sentence: &&str| {
            let words = list_words(sentence);
            let min_shared = MIN_REWORDED_SHARE * words.len() as f64;
            let count_shared = |old: &BTreeSet<String>| old.intersection(&words).count() as f64;
            !words.is_empty() && old_vocabularies.iter().all(|old| count_shared(old) < min_shared)
        };

        let mut instructions = Vec::new();
        for line in added.iter().map(|line| line.trim()).filter(|line| !is_markup(line)) {
            let sentences = line.trim_start_matches(['-', '*', ' ']).split_inclusive(". ");
            let new_text: String = sentences.filter(is_new).collect();
            if !new_text.is_empty() {
                instructions.push(new_text.trim_end().to_owned());
            }
        }
        instructions
    }
}

/// Returns whether a whole number is followed by a word, as in `at most 3 files`.
fn sets_a_quantity(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.windows(2).any(|pair| {
        let number = pair[0].trim_start_matches(|letter: char| !letter.is_alphanumeric());
        number.parse::<u64>().is_ok() && pair[1].starts_with(char::is_lowercase)
    })
}

/// A heading, a tag and a template's key, such as `metadata:`, tell the model nothing by themselves.
fn is_markup(line: &str) -> bool {
    line.starts_with('#') || (line.ends_with(['>', ':']) && !line.contains(' '))
}

fn list_words(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
