//! This module limits how much of a harness's requests a transcript repeats.
//!
//! A transcript is held in memory, whereas the wire log, which has every word, is not.

/// This is about eight million tokens, or forty full contexts.
const MAX_MIB: usize = 32;
/// Past the limit, a transcript keeps this much of the start of each text.
const OPENING_BYTES: usize = 4096;

/// This counts the messages and tool results in all the lanes of one transcript.
#[derive(Default)]
pub(super) struct TextAllowance {
    used_bytes: usize,
}

impl TextAllowance {
    /// Returns `text` as the transcript holds it.
    pub(super) fn quote(&mut self, text: &str) -> String {
        self.used_bytes += text.len();
        if self.used_bytes <= MAX_MIB << 20 || text.len() <= OPENING_BYTES {
            return text.to_owned();
        }
        let (opening, rest) = text.split_at(text.floor_char_boundary(OPENING_BYTES));
        format!(
            "{opening}\n[{} more bytes are only in the wire log, as the transcript is over {MAX_MIB} MiB]",
            rest.len()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_texts_past_the_limit_are_cut_and_they_say_so() {
        let mut allowance = TextAllowance::default();
        let whole = "a".repeat(MAX_MIB << 20);
        assert!(allowance.quote(&whole) == whole);

        let cut = allowance.quote(&"€".repeat(2000));

        let (opening, note) = cut.split_once('\n').unwrap();
        assert_eq!(opening, "€".repeat(1365));
        assert!(note.starts_with("[1905 more bytes are only in the wire log"));
        assert_eq!(allowance.quote("short"), "short");
    }
}
