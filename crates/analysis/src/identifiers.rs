//! This module takes out of a sentence the hashes and ids that mean nothing to its reader.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static HEXADECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|\b[0-9a-f]{7,}\b")
        .expect("the pattern is valid")
});

/// Returns `text` with `<id>` in place of each hash or UUID. Numbers and words stay.
pub fn hide_identifiers(text: &str) -> String {
    let hide = |found: &Captures| {
        let word = &found[0];
        let is_mixed = word.contains(char::is_numeric) && word.contains(char::is_alphabetic);
        if is_mixed { "<id>" } else { word }.to_owned()
    };
    HEXADECIMAL.replace_all(text, hide).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_go_and_numbers_words_and_models_stay() {
        let kept = "claude-sonnet-4-5-20250929 effaced 12800000 tokens";
        assert_eq!(hide_identifiers(kept), kept);
        assert_eq!(
            hide_identifiers("at a89021d2, in run_123e4567-e89b-42d3-a456-426614174000"),
            "at <id>, in run_<id>"
        );
    }
}
