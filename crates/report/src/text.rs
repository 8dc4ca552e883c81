//! This module holds the changes to plain text that several reports and formats need.

/// Returns `text` with an escape sequence, such as `\u{1b}`, in place of each character that could
/// move a terminal's cursor, set a colour or reorder a line.
pub fn printable(text: &str) -> String {
    escape_control_characters(text, &[])
}

/// Does the same as [`printable`], but leaves the characters in `allowed` as they are.
pub(crate) fn escape_control_characters(text: &str, allowed: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let is_unsafe = character.is_control() || changes_text_direction(character);
        if is_unsafe && !allowed.contains(&character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn changes_text_direction(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` with its first letter in upper case.
pub(crate) fn capitalize(text: &str) -> String {
    let mut characters = text.chars();
    match characters.next() {
        Some(first) => format!("{}{}", first.to_uppercase(), characters.as_str()),
        None => String::new(),
    }
}
