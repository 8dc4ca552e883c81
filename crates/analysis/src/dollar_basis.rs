//! This module decides whether the dollars of two sides were worked out in the same way.
//!
//! The first release priced scripted and replayed trials as if there were no cache. Its runs,
//! baselines and tables keep those figures, which are several times today's for the same requests.

use canarygrid_wire::Mode;

use crate::side::SIMULATED_CACHE_LABEL;
use crate::{Metric, Side, TrialRow};

/// This says what a comparison can do with the dollars and the cache hits of its sides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DollarBasis {
    /// Both sides have what a user would pay, from a provider's cache or from a simulated one.
    Cached,
    /// Neither side has a cache. Their dollars are shown, and say no more than their tokens do.
    Uncached,
    /// Only one side has a cache, so a difference says nothing about the harness.
    Mixed,
}

impl DollarBasis {
    pub(crate) fn of(sides: [&Side; 2]) -> Self {
        match sides.map(has_cache) {
            [true, true] => Self::Cached,
            [false, false] => Self::Uncached,
            _ => Self::Mixed,
        }
    }
}

impl Side {
    /// Returns whether the side is known to have the figures of the simulated cache in all its trials.
    pub fn has_simulated_cache(&self) -> bool {
        self.labels.contains(SIMULATED_CACHE_LABEL)
    }

    /// Records whether all the side's trials have those figures. A live side never has them.
    pub fn set_simulated_cache(&mut self, is_simulated: bool) {
        if is_simulated && self.mode() != Mode::Live {
            self.labels.insert(SIMULATED_CACHE_LABEL.to_owned());
        } else {
            self.labels.remove(SIMULATED_CACHE_LABEL);
        }
    }
}

/// Returns whether the rows may be from before the simulated cache, for a source that does not say.
/// Every scripted or replayed trial then had a hit rate of zero.
pub(crate) fn may_predate_simulated_cache<'a>(
    rows: impl IntoIterator<Item = &'a TrialRow>,
) -> bool {
    let rows = rows.into_iter().filter(|row| row.mode != Mode::Live);
    rows.filter_map(|row| row.measures.get(Metric::CacheHitRate)).reduce(f64::max) == Some(0.0)
}

/// Returns a caveat if only one side has a cache, and the other has dollars that go unused.
pub(crate) fn note_mixed_dollars(sides: [&Side; 2]) -> Option<String> {
    if DollarBasis::of(sides) != DollarBasis::Mixed {
        return None;
    }
    let side = sides.into_iter().find(|side| !has_cache(side))?;
    let has_dollars = side.trials.iter().any(|row| row.measures.get(Metric::CostUsd).is_some());
    has_dollars.then(|| {
        format!(
            "dollars went unchecked, because {} has trials that were priced with no simulated \
             cache, as an earlier release did; run it again to compare them",
            side.name
        )
    })
}

fn has_cache(side: &Side) -> bool {
    side.mode() == Mode::Live || side.has_simulated_cache()
}
