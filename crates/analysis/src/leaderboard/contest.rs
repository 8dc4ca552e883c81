//! This module turns the tests between all pairs of arms into ranks and ties.

use std::collections::BTreeSet;

/// This holds the results of the tests. Arms are identified by their positions.
pub(super) struct Contest {
    /// For each arm, this lists the arms whose success is significantly higher.
    better: Vec<BTreeSet<usize>>,
    /// For each arm, this lists the arms whose success is tied, and which cost significantly less.
    pub(super) cheaper: Vec<BTreeSet<usize>>,
}

impl Contest {
    /// Tests every ordered pair of arms. Each test says whether its first arm beats its second.
    pub(super) fn hold(
        arm_count: usize,
        succeeds_more: impl Fn(usize, usize) -> bool,
        costs_less: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut better: Vec<BTreeSet<usize>> = Vec::new();
        for arm in 0..arm_count {
            better.push((0..arm_count).filter(|&other| succeeds_more(other, arm)).collect());
        }

        let mut cheaper = Vec::new();
        for arm in 0..arm_count {
            let is_tied =
                |other: &usize| !better[arm].contains(other) && !better[*other].contains(&arm);
            let tied = (0..arm_count).filter(is_tied);
            cheaper.push(tied.filter(|&other| costs_less(other, arm)).collect());
        }
        Self { better, cheaper }
    }

    /// Returns the cheaper arms that go ahead of an arm. They must have the same rank by success,
    /// or else three arms could each go ahead of the next in a circle.
    fn list_cheaper_peers(&self, arm: usize) -> impl Iterator<Item = usize> {
        let cheaper = self.cheaper[arm].iter().copied();
        cheaper.filter(move |&other| self.better[other].len() == self.better[arm].len())
    }

    /// Returns one more than the number of arms that are ahead of an arm.
    pub(super) fn rank(&self, arm: usize) -> usize {
        let mut ahead: BTreeSet<usize> = self.list_cheaper_peers(arm).collect();
        for &better in &self.better[arm] {
            // An arm stays behind a better one, even if dollars have moved that one down.
            ahead.insert(better);
            ahead.extend(self.list_cheaper_peers(better));
        }
        ahead.remove(&arm);
        ahead.len() + 1
    }

    /// Returns the arms that no test tells apart from an arm.
    pub(super) fn list_tied(&self, arm: usize) -> Vec<usize> {
        let beats = |winner: usize, loser: usize| {
            self.better[loser].contains(&winner) || self.cheaper[loser].contains(&winner)
        };
        let others = (0..self.better.len()).filter(|&other| other != arm);
        others.filter(|&other| !beats(arm, other) && !beats(other, arm)).collect()
    }
}
