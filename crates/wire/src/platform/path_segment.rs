//! This module reads and writes the name of a model as a part of a path.
//!
//! An agent chooses that name. It must not be able to lead a request, with the provider's
//! credentials, to another path.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');

/// Returns the name in `segment`, or `None` if a server could take it for a way out of the path.
pub(super) fn decode_segment(segment: &str) -> Option<String> {
    let name = percent_decode_str(segment).decode_utf8().ok()?;
    stays_in_path(&name).then(|| name.into_owned())
}

/// Returns `name` as one part of a path, or `None` if it cannot be one.
pub(super) fn encode_segment(name: &str) -> Option<String> {
    stays_in_path(name).then(|| utf8_percent_encode(name, ESCAPED).to_string())
}

fn stays_in_path(name: &str) -> bool {
    name.split(['/', '\\']).all(|part| !matches!(part, "" | "." | ".."))
}
