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
