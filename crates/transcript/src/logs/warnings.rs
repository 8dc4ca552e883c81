//! This module collects warnings about the parts of one log that were skipped.

use std::collections::HashMap;

/// This describes something in a log that was skipped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogWarning {
    /// This is the first line that has the problem. Lines are counted from 1.
    pub line: usize,
    /// This says what was skipped.
    pub problem: String,
}

/// This remembers the first line of each distinct problem, so that a repeated problem is one warning.
#[derive(Default)]
pub(super) struct LogWarnings {
    first_line_by_problem: HashMap<String, usize>,
}

impl LogWarnings {
    pub(super) fn add(&mut self, line: usize, problem: impl Into<String>) {
        self.first_line_by_problem.entry(problem.into()).or_insert(line);
    }

    pub(super) fn add_unknown_type(&mut self, line: usize, event_type: &str) {
        self.add(line, format!("skipped an event of the unknown type `{event_type:.60}`"));
    }

    /// Returns the warnings in the order of their lines.
    pub(super) fn into_sorted(self) -> Vec<LogWarning> {
        let mut warnings: Vec<LogWarning> = self
            .first_line_by_problem
            .into_iter()
            .map(|(problem, line)| LogWarning { line, problem })
            .collect();
        warnings
            .sort_by(|left, right| (left.line, &left.problem).cmp(&(right.line, &right.problem)));
        warnings
    }
}
