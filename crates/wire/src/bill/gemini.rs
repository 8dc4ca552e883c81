//! This module decodes the `usageMetadata` object of Google's Gemini protocol.

use serde_json::Value;

use super::count::read_count;
use super::item::Bill;
use crate::Usage;

impl Bill {
    /// Decodes counts whose prompt includes the cached tokens, and whose reply leaves out the
    /// thoughts. The protocol omits a count of zero. Returns `None` if there is no input.
    pub(crate) fn from_gemini_usage(usage: &Value) -> Option<Self> {
        let count = |name: &str| read_count(&usage[name]).unwrap_or(0);
        let input = count("promptTokenCount").saturating_add(count("toolUsePromptTokenCount"));
        let cache_read = count("cachedContentTokenCount").min(input);
        let output = count("candidatesTokenCount").saturating_add(count("thoughtsTokenCount"));
        let usage =
            Usage { uncached_input: input - cache_read, cache_read, cache_write: 0, output };
        Self::from(usage).unless_uncounted()
    }
}
