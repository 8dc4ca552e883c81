//! This module keeps what an agent wrote from being taken for anything but text, in every format.

use std::borrow::Cow;

/// Returns `text` with an escape sequence, such as `\u{1b}`, in place of each character that is not
/// printable, except for those in `allowed`.
pub fn escape_unprintable(text: &str, allowed: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) && !allowed.contains(&character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Does the same for serialized JSON. It uses JSON's own escapes, so the value stays the same.
pub fn escape_unprintable_in_json(json: &str) -> Cow<'_, str> {
    // JSON escapes a line break inside a string, so any that is left is part of the layout.
    let is_kept = |character| character == '\n' || !is_unprintable(character);
    if json.chars().all(is_kept) {
        return json.into();
    }

    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if is_kept(character) {
            escaped.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            escaped.push_str(&format!("\\u{unit:04x}"));
        }
    }
    escaped.into()
}

/// Returns whether the character could control a terminal, break or reorder a line, or make XML or
/// HTML malformed.
fn is_unprintable(character: char) -> bool {
    let changes_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // Unicode reserves this block, and the last two code points of every plane.
    let is_noncharacter =
        matches!(character, '\u{fdd0}'..='\u{fdef}') || u32::from(character) & 0xfffe == 0xfffe;
    character.is_control() || changes_layout || is_noncharacter
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const TEXT: &str = "é🙂\0\x1b\x7f\u{9b}\u{2028}\u{ffff}\u{1fffe}\n";

    #[test]
    fn only_what_is_not_printable_is_escaped() {
        let expected = r"é🙂\u{0}\u{1b}\u{7f}\u{9b}\u{2028}\u{ffff}\u{1fffe}";
        assert_eq!(escape_unprintable(TEXT, &['\n']), format!("{expected}\n"));
    }

    #[test]
    fn escaped_json_has_the_same_value() {
        let value = json!({TEXT: [TEXT]});
        let escaped = escape_unprintable_in_json(&format!("{value:#}")).into_owned();

        assert_eq!(escape_unprintable(&escaped, &['\n']), escaped);
        assert_eq!(serde_json::from_str::<Value>(&escaped).unwrap(), value);
    }
}
