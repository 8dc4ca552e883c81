//! This module generates the seeded random numbers for permutation tests and for calibration.
//!
//! The generator is written out here so that no platform and no upgrade of a dependency can change
//! its sequence, and with it a verdict.

/// This is the SplitMix64 generator. Its constants are those of the published algorithm.
pub(crate) struct SplitMix64 {
    state: u64,
}

impl SplitMix64 {
    /// Returns a generator whose sequence depends on nothing but the seed.
    pub(crate) fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    fn next_u64(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Returns a whole number from 0 up to, but not including, `limit`. The bias is under
    /// `limit / 2^64`, so no draw needs to be rejected.
    pub(crate) fn next_below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next_u64()) * limit as u128) >> u64::BITS) as usize
    }

    /// Returns a number from 0 up to, but not including, 1.
    pub(crate) fn next_fraction(&mut self) -> f64 {
        let bits = self.next_u64() >> (u64::BITS - f64::MANTISSA_DIGITS);
        bits as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64
    }

    /// Draws `count` of the items without replacement, moves them to the front, and returns them.
    #[inline]
    pub(crate) fn choose<'a, T>(&mut self, items: &'a mut [T], count: usize) -> &'a [T] {
        let count = count.min(items.len());
        for position in 0..count {
            let chosen = position + self.next_below(items.len() - position);
            items.swap(position, chosen);
        }
        &items[..count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sequence_matches_the_published_algorithm() {
        let mut random = SplitMix64::new(0);

        assert_eq!(random.next_u64(), 0xe220_a839_7b1d_cdaf);
        assert_eq!(random.next_u64(), 0x6e78_9e6a_a1b9_65f4);
    }
}
