//! This module arranges a team's trials into pools, from which simulated runs draw their trials.

use canarygrid_wire::Mode;

use super::resampling::SimulatedChange;
use crate::gate::{Observation, observe, tested_metrics};
use crate::statistics::sorted_mean;
use crate::{Metric, Side, TrialRow};

/// This error says why the trials cannot be used for calibration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum CalibrationError {
    /// No scenario was repeated, so the trials show no noise.
    #[error(
        "no arm has two scored live trials of one scenario, so there is no noise to measure; run with --mode live and --trials 5"
    )]
    NoRepeats,
    /// The trials know nothing that the gate checks.
    #[error("the trials have no success, tool calls, tokens or dollars to calibrate on")]
    NothingMeasured,
}

/// A pool holds one arm's trials of one scenario, so any two draws from it differ only by chance.
pub(super) struct Pool {
    pub(super) trials: Vec<PooledTrial>,
}

/// This holds one trial in two forms. The tiers read the row, and the gate reads the observation.
pub(super) struct PooledTrial {
    pub(super) row: TrialRow,
    pub(super) observation: Observation,
}

/// Returns a pool for each repeated scenario of each arm. The order of the input changes nothing.
pub(super) fn build_pools(sides: &[Side]) -> Result<Vec<Pool>, CalibrationError> {
    let mut sides: Vec<&Side> = sides.iter().collect();
    sides.sort_by_key(|side| &side.name);
    let groups = sides.into_iter().flat_map(|side| side.by_scenario().into_values());
    let pools: Vec<Pool> = groups.filter_map(Pool::new).collect();

    if pools.is_empty() {
        return Err(CalibrationError::NoRepeats);
    }
    if KnownMeasures::find(&pools).is_empty() {
        return Err(CalibrationError::NothingMeasured);
    }
    Ok(pools)
}

/// Returns the rows of all the pools' trials.
pub(super) fn pooled_rows(pools: &[Pool]) -> impl Iterator<Item = &TrialRow> {
    pools.iter().flat_map(|pool| &pool.trials).map(|trial| &trial.row)
}

impl Pool {
    /// Returns `None` unless at least two of the rows are scored live trials.
    fn new(rows: Vec<&TrialRow>) -> Option<Self> {
        let usable =
            rows.into_iter().filter(|row| row.mode == Mode::Live && row.status.is_scored());
        let mut trials: Vec<PooledTrial> =
            usable.map(|row| PooledTrial { row: row.clone(), observation: observe(row) }).collect();
        if trials.len() < 2 {
            return None;
        }

        trials.sort_by(|left, right| {
            let by_values = left.observation.compare(&right.observation);
            let by_number = left.row.trial.cmp(&right.row.trial);
            by_values.then(by_number).then_with(|| left.row.trial_id.cmp(&right.row.trial_id))
        });
        let mut pool = Self { trials };
        for metric in tested_metrics() {
            pool.widen_spread(metric);
        }
        Some(pool)
    }

    /// Draws from n values vary less than the agent does, by a factor of `(n - 1) / n`. This moves
    /// the values away from their mean to make up for that.
    fn widen_spread(&mut self, metric: Metric) {
        let logarithms: Vec<f64> =
            self.trials.iter().filter_map(|trial| trial.observation.logarithm(metric)).collect();
        let count = logarithms.len();
        if count < 2 {
            return;
        }

        let centre = sorted_mean(logarithms).unwrap_or_default();
        let factor = (count as f64 / (count - 1) as f64).sqrt();
        for trial in &mut self.trials {
            if let Some(logarithm) = trial.observation.logarithm_mut(metric) {
                *logarithm = centre + (*logarithm - centre) * factor;
                trial.row.measures.values.insert(metric, logarithm.exp());
            }
        }
    }

    /// Returns the share of the graded trials that passed, or `None` if none was graded.
    pub(super) fn success_rate(&self) -> Option<f64> {
        sorted_mean(self.trials.iter().filter_map(|trial| trial.observation.success.map(f64::from)))
    }
}

/// These are the measures that at least one trial knows. Only changes to them can be simulated.
pub(super) struct KnownMeasures {
    metrics: Vec<Metric>,
    has_success: bool,
}

impl KnownMeasures {
    pub(super) fn find(pools: &[Pool]) -> Self {
        let is_known =
            |metric: &Metric| pooled_rows(pools).any(|row| row.measures.get(*metric).is_some());
        Self {
            metrics: tested_metrics().into_iter().filter(is_known).collect(),
            has_success: pooled_rows(pools).any(|row| row.status.success().is_some()),
        }
    }

    fn is_empty(&self) -> bool {
        self.metrics.is_empty() && !self.has_success
    }

    /// Returns a rise over the suite for each known metric.
    pub(super) fn suite_rises(&self, percent: f64) -> Vec<SimulatedChange> {
        self.suite_rises_in(percent, |_| true)
    }

    /// Returns a rise over the suite for each known metric that `is_wanted`.
    pub(super) fn suite_rises_in(
        &self,
        percent: f64,
        is_wanted: impl Fn(Metric) -> bool,
    ) -> Vec<SimulatedChange> {
        let metrics = self.metrics.iter().copied().filter(|&metric| is_wanted(metric));
        metrics.map(|metric| SimulatedChange::SuiteCost { metric, percent }).collect()
    }

    /// Returns a rise in one scenario, if any metric is known.
    pub(super) fn scenario_rise(&self, percent: f64) -> Option<SimulatedChange> {
        if self.metrics.is_empty() { None } else { Some(SimulatedChange::ScenarioCost { percent }) }
    }

    /// Returns a fall in success, if success is known.
    pub(super) fn success_fall(&self, points: f64) -> Option<SimulatedChange> {
        if self.has_success { Some(SimulatedChange::SuccessFall { points }) } else { None }
    }
}
