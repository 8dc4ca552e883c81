//! This module is a binary search over the positions of releases, some of which cannot be tried.

use std::collections::BTreeSet;

/// What is known about one release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ReleaseState {
    Good,
    Bad,
    /// The release could not be judged.
    Skipped,
}

/// A search whose answer lies after the position `good`, and no later than the position `bad`.
#[derive(Debug)]
pub(super) struct Bisection {
    good: usize,
    bad: usize,
    skipped: BTreeSet<usize>,
}

impl Bisection {
    pub(super) fn new(good: usize, bad: usize) -> Self {
        Self { good, bad, skipped: BTreeSet::new() }
    }

    /// Returns the untried position that is nearest the middle, or `None` if the search is over.
    pub(super) fn next_position(&self) -> Option<usize> {
        let middle = self.good.midpoint(self.bad);
        let untried = (self.good + 1..self.bad).filter(|position| !self.skipped.contains(position));
        untried.min_by_key(|position| position.abs_diff(middle))
    }

    pub(super) fn record(&mut self, position: usize, state: ReleaseState) {
        match state {
            ReleaseState::Good => self.good = position,
            ReleaseState::Bad => self.bad = position,
            ReleaseState::Skipped => {
                self.skipped.insert(position);
            }
        }
    }

    /// Returns whether the change could still be in the release at `position`.
    pub(super) fn is_undecided(&self, position: usize) -> bool {
        (self.good..self.bad).contains(&position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches releases 0 to `last`. Returns the finished search, and how many releases it tried.
    fn search(last: usize, first_bad: usize, broken: &[usize]) -> (Bisection, u32) {
        let mut bisection = Bisection::new(0, last);
        let mut tries = 0;
        while let Some(position) = bisection.next_position() {
            let state = if broken.contains(&position) {
                ReleaseState::Skipped
            } else if position >= first_bad {
                ReleaseState::Bad
            } else {
                ReleaseState::Good
            };
            bisection.record(position, state);
            tries += 1;
        }
        (bisection, tries)
    }

    #[test]
    fn every_change_is_found_in_a_logarithmic_number_of_tries() {
        for last in 1..70 {
            for first_bad in 1..=last {
                let (bisection, tries) = search(last, first_bad, &[]);
                assert_eq!((bisection.good, bisection.bad), (first_bad - 1, first_bad));
                assert!(tries <= last.next_power_of_two().ilog2());
            }
        }
    }

    #[test]
    fn broken_releases_away_from_the_change_do_not_matter() {
        let (bisection, _tries) = search(16, 3, &[7, 8, 9]);

        assert_eq!((bisection.good, bisection.bad), (2, 3));
        assert!(!bisection.is_undecided(8));
    }

    #[test]
    fn broken_releases_around_the_change_stay_undecided() {
        let (bisection, _tries) = search(16, 8, &[7, 8, 9]);

        assert_eq!((bisection.good, bisection.bad), (6, 10));
        assert!(bisection.is_undecided(8));
    }
}
