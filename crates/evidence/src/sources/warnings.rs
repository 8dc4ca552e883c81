//! This module collects the warnings about one source, so that a problem which many files share is
//! reported once.

use std::collections::BTreeMap;
use std::fmt::Display;

/// This holds each distinct problem, and where it was seen.
#[derive(Default)]
pub(super) struct SourceWarnings {
    by_problem: BTreeMap<String, Occurrences>,
}

/// This says where a problem was first seen, and in how many places.
struct Occurrences {
    first_place: String,
    count: usize,
}

impl SourceWarnings {
    pub(super) fn add(&mut self, place: impl Display, problem: impl Into<String>) {
        self.add_occurrences(
            problem.into(),
            Occurrences { first_place: place.to_string(), count: 1 },
        );
    }

    /// Adds warnings that were found after those already collected.
    pub(super) fn merge(&mut self, later: Self) {
        for (problem, occurrences) in later.by_problem {
            self.add_occurrences(problem, occurrences);
        }
    }

    /// Passes one message for each problem to `on_warning`, in alphabetical order of the problems.
    pub(super) fn report(self, on_warning: &mut dyn FnMut(&str)) {
        for (problem, Occurrences { first_place, count }) in self.by_problem {
            if count == 1 {
                on_warning(&format!("{first_place}: {problem}"));
            } else {
                on_warning(&format!("{first_place}: {problem} (and in {} more)", count - 1));
            }
        }
    }

    fn add_occurrences(&mut self, problem: String, occurrences: Occurrences) {
        match self.by_problem.get_mut(&problem) {
            Some(known) => known.count += occurrences.count,
            None => {
                self.by_problem.insert(problem, occurrences);
            }
        }
    }
}
