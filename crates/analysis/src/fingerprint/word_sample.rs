//! This module estimates how alike two texts are, from samples that quote neither.
//!
//! A sample holds the smallest hashes of a text's words. A word has the same hash in every text, so
//! two samples overlap about as much as the texts' vocabularies do.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::fields::short_digest;

/// A text with no more distinct words than this is compared exactly.
const SAMPLE_SIZE: usize = 24;

const HASH_DIGITS: usize = 4;

/// This holds the hashes between spaces, so that a baseline stores them on one line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct WordSample(String);

impl WordSample {
    pub(super) fn of(text: &str) -> Self {
        let text = text.to_lowercase();
        let words: BTreeSet<&str> = text.split(|letter: char| !letter.is_alphanumeric()).collect();
        let hashes: BTreeSet<String> = words
            .iter()
            .filter(|word| !word.is_empty())
            .map(|word| format!("{:.HASH_DIGITS$}", short_digest(word)))
            .collect();
        let smallest: Vec<String> = hashes.into_iter().take(SAMPLE_SIZE).collect();
        Self(smallest.join(" "))
    }

    /// Estimates the share of the two texts' words that are in both. It is 0 if neither has any.
    pub(super) fn estimate_overlap(&self, other: &Self) -> f64 {
        let [own, others]: [BTreeSet<&str>; 2] =
            [self, other].map(|sample| sample.0.split_whitespace().collect());
        let smallest: Vec<&&str> = own.union(&others).take(SAMPLE_SIZE).collect();
        let shared = smallest.iter().filter(|hash| own.contains(**hash) && others.contains(**hash));
        shared.count() as f64 / smallest.len().max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_estimate_is_near_the_true_overlap(first in 0..9000_usize, count in 1..200_usize, shift in 0..200_usize) {
            let sample = |start: usize| {
                let text: String = (start..start + count).map(|number| format!("w{number} ")).collect();
                WordSample::of(&text)
            };
            let shared = count.saturating_sub(shift);
            let overlap = shared as f64 / (2 * count - shared) as f64;
            let estimate = sample(first).estimate_overlap(&sample(first + shift));
            prop_assert!((estimate - overlap).abs() < 0.33, "{estimate} for {overlap}");
        }
    }
}
