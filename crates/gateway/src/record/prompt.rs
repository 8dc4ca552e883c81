//! This module recognizes a prompt in the text of a message.
//!
//! Harnesses trim, indent, quote and rewrap the text that they are given, and some escape it as XML,
//! HTML or JSON. None of that changes its letters and digits.

use canarygrid_wire::{Message, Part};

/// Fewer letters and digits than this may well occur in another text by chance.
const MIN_DISTINCTIVE_CHARACTERS: usize = 16;
/// No entity that stands for punctuation has a longer name than this.
const MAX_ENTITY_BYTES: usize = 8;

/// A prompt is a text that a harness or one of its subagents was given.
#[derive(PartialEq, Eq)]
pub(crate) struct Prompt {
    without_whitespace: String,
    letters_and_digits: String,
    /// This is false if escaping cannot have changed the prompt.
    has_symbols: bool,
    /// A prompt such as `/review main` has a command and its arguments, which a harness sends apart.
    command: Option<(String, Box<Prompt>)>,
}

impl Prompt {
    pub(crate) fn new(text: &str) -> Self {
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || " .,".contains(character);
        let command = text
            .split_once(char::is_whitespace)
            .filter(|(name, arguments)| name.starts_with('/') && !arguments.starts_with('/'))
            .map(|(name, arguments)| (name.to_owned(), Box::new(Self::new(arguments))));
        Self {
            command,
            without_whitespace: remove_whitespace(text),
            letters_and_digits: keep_letters_and_digits(text),
            has_symbols: !text.trim().chars().all(is_plain),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.without_whitespace.is_empty()
    }

    /// Returns true if the prompt is long enough not to occur in a text by chance.
    pub(super) fn is_distinctive(&self) -> bool {
        self.letters_and_digits.len() >= MIN_DISTINCTIVE_CHARACTERS
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.without_whitespace.contains(&other.without_whitespace)
    }

    /// Returns true if `message` holds the prompt, and not by chance. A short prompt has to be a
    /// whole part of it.
    pub(crate) fn is_surely_in(&self, message: &Message) -> bool {
        if self.is_distinctive() {
            return self.is_in(&message.text());
        }
        message.parts.iter().any(|part| matches!(part, Part::Text(text) if self.is_all_of(text)))
    }

    /// Returns true if `text` is the prompt and nothing else, apart from white space.
    pub(super) fn is_all_of(&self, text: &str) -> bool {
        let characters = text.chars().filter(|character| !character.is_whitespace());
        characters.eq(self.without_whitespace.chars())
    }

    /// Returns true if `text` holds the prompt, as it is or escaped.
    pub(crate) fn is_in(&self, text: &str) -> bool {
        if remove_whitespace(text).contains(&self.without_whitespace) {
            return true;
        }
        if let Some((name, arguments)) = &self.command
            && text.contains(name)
            && arguments.is_in(text)
        {
            return true;
        }
        let may_be_changed = self.has_symbols || self.is_distinctive();
        may_be_changed
            && !self.letters_and_digits.is_empty()
            && keep_letters_and_digits(text).contains(&self.letters_and_digits)
    }
}

pub(super) fn remove_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Returns the letters and digits of `text`, after undoing its escapes.
fn keep_letters_and_digits(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let character = match first {
            '&' => take_entity(&mut rest),
            '\\' => take_backslash_escape(&mut rest),
            _ => Some(first),
        };
        kept.extend(character.filter(|character| character.is_alphanumeric()));
    }
    kept
}

/// Removes the entity that `rest` starts with, after its `&`. Returns its character if it is given
/// by number.
fn take_entity(rest: &mut &str) -> Option<char> {
    // An entity in the prompt itself has its own `&` escaped.
    *rest = rest.trim_start_matches("amp;");
    let length = rest.bytes().take(MAX_ENTITY_BYTES + 1).position(|byte| byte == b';')?;
    let name = &rest[..length];
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'#') {
        return None;
    }
    *rest = &rest[length + 1..];

    let number = name.strip_prefix('#')?;
    let code = match number.strip_prefix(['x', 'X']) {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => number.parse(),
    };
    char::from_u32(code.ok()?)
}

/// Removes the JSON escape that `rest` starts with, after its backslash. Returns its character if it
/// is given by number.
fn take_backslash_escape(rest: &mut &str) -> Option<char> {
    if let Some(after) = rest.strip_prefix(['n', 'r', 't']) {
        *rest = after;
        return None;
    }
    let (digits, after) = rest.strip_prefix('u')?.split_at_checked(4)?;
    let code = u32::from_str_radix(digits, 16).ok()?;
    *rest = after;
    char::from_u32(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_found_however_it_is_escaped_or_wrapped() {
        let text = "Make `a < b && c` in \"café.py\" true.\nDon't print &lt; or \\n.";
        let as_xml = text.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&#x27;");
        let as_json = serde_json::json!({"task": text}).to_string().replace('é', "\\u00e9");
        let as_quotation = format!("> {}", text.replace('\n', "\n> "));
        let prompt = Prompt::new(text);

        for message in [format!("<task>{as_xml}</task>"), as_json, as_quotation] {
            assert!(prompt.is_in(&message), "{message}");
        }
        assert!(!prompt.is_in("Make `a < b && d` in \"café.py\" true."));
    }

    #[test]
    fn a_slash_command_is_found_apart_from_its_arguments() {
        let prompt = Prompt::new("/review the main branch");
        assert!(prompt.is_in("<name>/review</name>\n<args>the main branch</args>"));
        assert!(!prompt.is_in("<name>/review</name>\n<args>another branch</args>"));
        assert!(!prompt.is_in("Write a title for the main branch"));
    }
}
