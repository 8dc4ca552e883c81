//! This module looks for a matching line in a command's output while that output grows.

use regex::bytes::Regex;

/// A search that reads each part of the output only once.
#[derive(Default)]
pub(super) struct LineDetector {
    /// The first line that has not been tested starts at this offset.
    line_start: usize,
    /// The output before this offset has been searched for line breaks.
    searched: usize,
}

impl LineDetector {
    /// Returns whether a line that was completed since the last call matches `pattern`. `output`
    /// is all of the output so far.
    pub(super) fn matches_new_line(&mut self, output: &[u8], pattern: &Regex) -> bool {
        let new_start = std::mem::replace(&mut self.searched, output.len());
        let Some(offset) = output[new_start..].iter().rposition(|&byte| byte == b'\n') else {
            return false;
        };

        let last_line_break = new_start + offset;
        let new_lines = &output[self.line_start..last_line_break];
        self.line_start = last_line_break + 1;
        new_lines.split(|&byte| byte == b'\n').any(|line| pattern.is_match(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_matches_only_once_it_is_complete() {
        let pattern = Regex::new("^done$").unwrap();
        let mut detector = LineDetector::default();

        assert!(!detector.matches_new_line(b"working\ndo", &pattern));
        assert!(!detector.matches_new_line(b"working\ndone", &pattern));
        assert!(detector.matches_new_line(b"working\ndone\nmore", &pattern));
        assert!(!detector.matches_new_line(b"working\ndone\nmore\n", &pattern));
    }
}
