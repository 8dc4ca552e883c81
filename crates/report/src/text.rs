//! This module holds the changes to plain text that several reports and formats need.

use canarygrid_analysis::escape_unprintable;

/// Returns `text` with an escape sequence, such as `\u{1b}`, in place of each character that could
/// move a terminal's cursor, set a colour, reorder a line or make XML malformed.
pub fn printable(text: &str) -> String {
    escape_unprintable(text, &[])
}

/// Returns `text` with its first letter in upper case.
pub(crate) fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    match characters.next() {
        Some(first) => format!("{}{}", first.to_uppercase(), characters.as_str()),
        None => String::new(),
    }
}

/// Returns `text` as it is written inside a sentence. A name such as `AGENTS.md` keeps its capitals.
pub(crate) fn lowercase_first_word(text: &str) -> String {
    let (word, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
    let is_ordinary = word.chars().skip(1).all(|letter| letter.is_lowercase() || letter == ',');
    if is_ordinary { word.to_lowercase() + rest } else { text.to_owned() }
}

/// Joins words as in `a, b and c`.
pub(crate) fn join_with_and(words: &[String]) -> String {
    match words {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => words.concat(),
    }
}

/// Returns at most `max_chars` of `text`, with an ellipsis if there is more.
pub(crate) fn shorten_to(text: &str, max_chars: usize) -> String {
    if text.chars().count() > max_chars {
        format!("{text:.max_chars$}…")
    } else {
        text.to_owned()
    }
}

/// Shortens `text` as [`shorten_to`] does, and leaves out a last word that would be cut.
pub(crate) fn shorten_at_word(text: &str, max_chars: usize) -> String {
    let shortened = shorten_to(text, max_chars);
    match shortened.rsplit_once(' ') {
        Some((words, _)) if shortened != text => format!("{words} …"),
        _ => shortened,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_cut_between_words() {
        assert_eq!(shorten_at_word("Keep replies short", 15), "Keep replies …");
        assert_eq!(shorten_at_word("Keep replies short", 18), "Keep replies short");
        assert_eq!(shorten_at_word("Unbroken", 3), "Unb…");
    }
}
