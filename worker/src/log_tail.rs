//! This module quotes the end of a log, which is where programs say what went wrong.

/// Only this many bytes at the end of a log are looked at.
const MAX_TAIL_BYTES: usize = 2000;

/// Returns the last `count` lines of `log` that are not blank.
pub(crate) fn last_lines(log: &[u8], count: usize) -> String {
    let tail = String::from_utf8_lossy(&log[log.len().saturating_sub(MAX_TAIL_BYTES)..]);
    let lines: Vec<&str> = tail.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
