//! A team's trials, as a population to draw imaginary runs from.

use canarygrid_wire::Mode;

use super::{CalibrationError, Injection};
use crate::gate::{COSTS, Observation};
use crate::metric::mean;
use crate::{Metric, Side, TrialRow};

/// One arm's trials of one scenario, so that any split of them has nothing changed.
pub(super) struct Pool {
    pub(super) trials: Vec<(TrialRow, Observation)>,
}

impl Pool {
    /// In an order that does not depend on the input's.
    pub(super) fn all(sides: &[Side]) -> Result<Vec<Self>, CalibrationError> {
        let mut sides = Vec::from_iter(sides);
        sides.sort_by_key(|side| &side.name);
        let groups = sides.into_iter().flat_map(|side| side.by_scenario().into_values());
        let pools: Vec<Self> = groups.filter_map(Self::of).collect();
        if pools.is_empty() {
            Err(CalibrationError::NoRepeats)
        } else if Known::in_any(&pools).is_nothing() {
            Err(CalibrationError::NothingMeasured)
        } else {
            Ok(pools)
        }
    }

    fn of(mut rows: Vec<&TrialRow>) -> Option<Self> {
        rows.retain(|row| row.mode == Mode::Live && row.status.is_scored());
        rows.sort_by(|a, b| {
            let by_values = Observation::of(a).order(&Observation::of(b));
            by_values.then_with(|| (a.trial, &a.trial_id).cmp(&(b.trial, &b.trial_id)))
        });
        let trials = rows.into_iter().map(|row| (row.clone(), Observation::of(row)));
        let mut pool = Self { trials: trials.collect() };
        (0..COSTS.len()).for_each(|cost| pool.widen(cost));
        (pool.trials.len() > 1).then_some(pool)
    }

    /// Draws from n values vary less than the agent does, by `(n - 1) / n`. This undoes that.
    fn widen(&mut self, cost: usize) {
        let known = || self.trials.iter().filter_map(|(_, trial)| trial.costs[cost]);
        let (Some(centre), count @ 2..) = (mean(known()), known().count()) else { return };
        let stretch = (count as f64 / (count - 1) as f64).sqrt();
        for (row, trial) in &mut self.trials {
            if let Some(value) = &mut trial.costs[cost] {
                *value = centre + (*value - centre) * stretch;
                row.measures.values.insert(COSTS[cost], value.exp());
            }
        }
    }

    pub(super) fn success_rate(&self) -> Option<f64> {
        mean(self.trials.iter().filter_map(|(_, trial)| trial.success.map(f64::from)))
    }
}

/// The measures that some trial knows, and so the changes that can be simulated.
pub(super) struct Known {
    costs: Vec<Metric>,
    success: bool,
}

impl Known {
    pub(super) fn in_any(pools: &[Pool]) -> Self {
        let rows = || pools.iter().flat_map(|pool| &pool.trials).map(|(row, _)| row);
        let is_known = |metric: &Metric| rows().any(|row| row.measures.get(*metric).is_some());
        Self {
            costs: COSTS.into_iter().filter(is_known).collect(),
            success: rows().any(|row| row.status.success().is_some()),
        }
    }

    fn is_nothing(&self) -> bool {
        self.costs.is_empty() && !self.success
    }

    pub(super) fn cost_rises(&self, percent: f64) -> impl Iterator<Item = Injection> {
        self.costs.iter().map(move |&metric| Injection::SuiteCost { metric, percent })
    }

    pub(super) fn scenario_rise(&self, percent: f64) -> Option<Injection> {
        (!self.costs.is_empty()).then_some(Injection::ScenarioCost { percent })
    }

    pub(super) fn success_fall(&self, points: f64) -> Option<Injection> {
        self.success.then_some(Injection::SuccessFall { points })
    }
}
