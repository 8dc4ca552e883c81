//! This module tests whether an outcome, such as success, is rarer in one group than in another.
//!
//! Suppose that the groups do not really differ. Then each trial would have had the same outcome in
//! either group, and only chance decided how the hits were divided between them. The hypergeometric
//! distribution is the probability of each possible division. The *p-value* is the total
//! probability of the divisions that are at least as uneven as the observed one, so a small p-value
//! is evidence of a real difference. The tests are called exact because they approximate nothing.
//!
//! A *stratum* is a set of trials that are alike, such as those of one scenario. Hits are only ever
//! divided within a stratum, so easy and hard scenarios cannot be mistaken for a difference.

use std::ops::RangeInclusive;

use statrs::function::factorial::ln_binomial;

use super::{Proportion, ROUNDING_TOLERANCE};

/// A contingency table holds the hits of two groups of trials in one stratum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ContingencyTable {
    /// The other group is compared with this one.
    pub(crate) reference: Proportion,
    /// The tests ask whether this group has too few hits.
    pub(crate) tested: Proportion,
}

impl ContingencyTable {
    fn pooled(self) -> Proportion {
        Proportion {
            hits: self.reference.hits + self.tested.hits,
            trials: self.reference.trials + self.tested.trials,
        }
    }

    /// Returns the numbers of hits that the tested group could have in a random division.
    fn possible_hits(self) -> RangeInclusive<usize> {
        let total = self.pooled().hits;
        total.saturating_sub(self.reference.trials)..=total.min(self.tested.trials)
    }

    /// Returns the probability that a random division leaves the tested group with `hits`.
    fn probability_of(self, hits: usize) -> f64 {
        hypergeometric_probability(self.pooled(), self.tested.trials, hits)
    }

    /// Returns how far the tested group's rate would be below the other's if it had `hits`.
    fn fall_with(self, hits: usize) -> f64 {
        let reference = Proportion { hits: self.pooled().hits - hits, ..self.reference };
        let tested = Proportion { hits, ..self.tested };
        reference.rate() - tested.rate()
    }

    /// Returns the probability that a random division shows a fall of less than `fall`.
    fn probability_of_smaller_fall(self, fall: f64) -> f64 {
        let at_least_as_large: f64 = self
            .possible_hits()
            .filter(|&hits| self.fall_with(hits) >= fall - ROUNDING_TOLERANCE)
            .map(|hits| self.probability_of(hits))
            .sum();
        (1.0 - at_least_as_large).max(0.0)
    }
}

/// Returns the probability of exactly `hits` among `draws` trials that are drawn from `population`
/// without replacement.
pub(crate) fn hypergeometric_probability(population: Proportion, draws: usize, hits: usize) -> f64 {
    let ways_to_draw_hits = log_combinations(population.hits, hits);
    let ways_to_draw_misses = log_combinations(population.trials - population.hits, draws - hits);
    let ways_to_draw_any = log_combinations(population.trials, draws);
    (ways_to_draw_hits + ways_to_draw_misses - ways_to_draw_any).exp()
}

/// Returns the logarithm of the number of ways to choose, because the number itself would overflow.
fn log_combinations(items: usize, chosen: usize) -> f64 {
    ln_binomial(items as u64, chosen as u64)
}

/// Returns the probability that chance leaves the tested group with this few hits, or fewer, over
/// all strata. With one stratum this is the one-sided p-value of Fisher's exact test.
pub(crate) fn stratified_fisher_p_value(strata: &[ContingencyTable]) -> f64 {
    let observed_hits: usize = strata.iter().map(|table| table.tested.hits).sum();

    // Entry n is the probability of n hits in the strata so far. A total above the observed one can
    // never come back down, so it needs no entry.
    let mut distribution = vec![1.0];
    for table in strata {
        let largest_total = observed_hits.min(distribution.len() + table.tested.trials);
        let mut next_distribution = vec![0.0; largest_total + 1];
        for hits in table.possible_hits() {
            let probability = table.probability_of(hits);
            for (next, previous) in next_distribution.iter_mut().skip(hits).zip(&distribution) {
                *next += previous * probability;
            }
        }
        distribution = next_distribution;
    }

    distribution.iter().sum::<f64>().min(1.0)
}

/// Returns the probability that chance makes the rate fall by `fall` or more in at least one
/// stratum. This p-value already allows for having picked the worst of many strata.
pub(crate) fn largest_fall_p_value(strata: &[ContingencyTable], fall: f64) -> f64 {
    let smaller_everywhere: f64 =
        strata.iter().map(|table| table.probability_of_smaller_fall(fall)).product();
    1.0 - smaller_everywhere
}
