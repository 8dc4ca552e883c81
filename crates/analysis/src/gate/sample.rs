//! Trials, reduced to the values that the gate looks at.

use canarygrid_transcript::Family;

use crate::{Metric, TrialRow};

/// Time is not among them: it differs between days with nothing changed.
pub(crate) const COSTS: [Metric; 3] = [Metric::ToolCallCount, Metric::TokensIn, Metric::TokensOut];
pub(crate) const FAMILIES: usize = Family::ALL.len();

/// Stands in for zero, which has no logarithm.
const LEAST_COST: f64 = 0.5;

/// One trial. `None` is unknown, and every value is finite.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct Observation {
    /// The logarithm of each of [`COSTS`].
    pub(crate) costs: [Option<f64>; COSTS.len()],
    pub(crate) success: Option<bool>,
    /// Each family's share of the tool calls. All are zero for a trial that made none.
    pub(crate) mix: Option<[f64; FAMILIES]>,
}

/// One scenario's trials: the baseline's, then the candidate's.
#[derive(Debug, Clone)]
pub(crate) struct Sample<'a> {
    pub(crate) scenario: &'a str,
    pub(crate) sides: [Vec<Observation>; 2],
}

impl Observation {
    pub(crate) fn of(trial: &TrialRow) -> Self {
        let cost = |metric| trial.measures.get(metric).filter(|value| value.is_finite());
        let families = &trial.measures.families;
        let calls: f64 = families.values().sum();
        let share = |family| match families.get(&family) {
            Some(count) if calls > 0.0 => count / calls,
            _ => 0.0,
        };
        Self {
            costs: COSTS.map(|metric| Some(cost(metric)?.max(LEAST_COST).ln())),
            success: trial.status.success(),
            mix: (!families.is_empty() && calls.is_finite()).then(|| Family::ALL.map(share)),
        }
    }

    pub(crate) fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.partial_cmp(other).unwrap_or(std::cmp::Ordering::Equal)
    }
}

impl Sample<'_> {
    /// The number of trials on the side that has fewer.
    pub(crate) fn trials(&self) -> usize {
        self.sides[0].len().min(self.sides[1].len())
    }
}
