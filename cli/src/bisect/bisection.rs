//! A binary search over releases, some of which cannot be tried.

use std::collections::BTreeSet;

#[derive(Debug)]
pub(super) struct Bisection {
    pub(super) good: usize,
    pub(super) bad: usize,
    skipped: BTreeSet<usize>,
}

impl Bisection {
    pub(super) fn new(good: usize, bad: usize) -> Self {
        Self { good, bad, skipped: BTreeSet::new() }
    }

    /// The untried release nearest the middle.
    pub(super) fn next(&self) -> Option<usize> {
        let untried = (self.good + 1..self.bad).filter(|position| !self.skipped.contains(position));
        untried.min_by_key(|position| position.abs_diff(self.good.midpoint(self.bad)))
    }

    /// `None` skips the release.
    pub(super) fn record(&mut self, position: usize, is_bad: Option<bool>) {
        match is_bad {
            Some(true) => self.bad = position,
            Some(false) => self.good = position,
            None => drop(self.skipped.insert(position)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(count: usize, first_bad: usize, broken: &[usize]) -> (usize, usize, u32) {
        let (mut bisection, mut tries) = (Bisection::new(0, count), 0);
        while let Some(position) = bisection.next() {
            bisection
                .record(position, (!broken.contains(&position)).then_some(position >= first_bad));
            tries += 1;
        }
        (bisection.good, bisection.bad, tries)
    }

    #[test]
    fn every_change_is_found_in_log2_tries() {
        for (count, first_bad) in
            (1..70).flat_map(|count| (1..=count).map(move |first_bad| (count, first_bad)))
        {
            let (good, bad, tries) = search(count, first_bad, &[]);
            assert_eq!((good, bad), (first_bad - 1, first_bad));
            assert!(tries <= count.next_power_of_two().ilog2());
        }
    }

    #[test]
    fn broken_releases_are_stepped_around() {
        assert!(matches!(search(16, 3, &[7, 8, 9]), (2, 3, _)));
        assert!(matches!(search(16, 8, &[7, 8, 9]), (6, 10, _)));
    }
}
