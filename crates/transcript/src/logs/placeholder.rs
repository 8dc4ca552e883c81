//! This module judges whether the output count that a log gives for a reply is only the placeholder
//! with which the provider started its stream.

use crate::atif::Step;

/// Even the shortest reply has more tokens than this.
const USUAL_PLACEHOLDER: u64 = 1;
/// Few texts have more bytes to a token than this.
const USUAL_BYTES_PER_TOKEN: u64 = 5;
/// No text has this many bytes to a token.
const IMPOSSIBLE_BYTES_PER_TOKEN: u64 = 200;

/// Returns true if `output` is small for `reply`, whose end the log is known not to have seen.
pub(super) fn may_be_placeholder(output: u64, reply: &Step) -> bool {
    let usual_bytes = output.saturating_mul(USUAL_BYTES_PER_TOKEN);
    output <= USUAL_PLACEHOLDER || usual_bytes < reply.count_written_bytes() as u64
}

/// Returns true if `output` is far too small for `reply`.
pub(super) fn cannot_be_true(output: u64, reply: &Step) -> bool {
    output.saturating_mul(IMPOSSIBLE_BYTES_PER_TOKEN) < reply.count_written_bytes() as u64
}
