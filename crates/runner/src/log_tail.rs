//! This module shortens a program's output for a message.

/// Returns the last `count` lines of `output` that are not blank, joined into one line.
pub(crate) fn join_last_lines(output: &str, count: usize) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join(" ")
}
