//! This module limits how much of a harness's requests a transcript repeats.
//!
//! A transcript is held in memory, whereas a large wire log keeps its requests on disk.

use crate::atif::LEFT_OUT;

/// This is about eight million tokens, or forty full contexts.
const MAX_BYTES: usize = 32 * 1024 * 1024;
/// A text of up to this size is kept even past the limit.
const SHORT_TEXT_BYTES: usize = 4096;

/// This counts the messages and tool results in all the lanes of one transcript.
#[derive(Default)]
pub(super) struct TextAllowance {
    used_bytes: usize,
}

impl TextAllowance {
    /// Returns `text` as the transcript holds it. It is never cut, because half a secret would not be
    /// masked.
    pub(super) fn quote(&mut self, text: &str) -> String {
        self.used_bytes += text.len();
        let is_kept = self.used_bytes <= MAX_BYTES || text.len() <= SHORT_TEXT_BYTES;
        if is_kept { text } else { LEFT_OUT }.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_long_texts_past_the_limit_are_left_out() {
        let mut allowance = TextAllowance::default();
        let first = "a".repeat(MAX_BYTES);

        assert!(allowance.quote(&first) == first);
        assert_eq!(allowance.quote(&"b".repeat(SHORT_TEXT_BYTES + 1)), LEFT_OUT);
        assert_eq!(allowance.quote("short"), "short");
    }
}
