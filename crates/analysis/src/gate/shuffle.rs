//! What the statistics look like when the arms' labels are shuffled within each scenario.
//!
//! Once a column is centred, the difference between its sides is a multiple of the candidate's
//! sum. So each trial becomes a row of scaled values, and a shuffle only adds up rows.

use std::collections::BTreeMap;

use super::column::Column;
use super::sample::{COSTS, FAMILIES};
use crate::random::Random;
use crate::statistics::{ROUNDING, average};

const SEED: u64 = u64::from_be_bytes(*b"canaries");

const SUITE_LANES: usize = COSTS.len() + FAMILIES;
type Row = [f64; SUITE_LANES + COSTS.len()];

/// Which statistic a column feeds, with the position of its cost or family.
#[derive(Debug, Clone, Copy)]
pub(super) enum Lane {
    SuiteCost(usize),
    Mix(usize),
    ScenarioCost(usize),
}

/// Columns from the same trials share a block, so whole trials move. One with unknown values
/// gets its own, which keeps the number of values on each side fixed and its test exact.
#[derive(Default)]
pub(super) struct Deck<'a>(BTreeMap<(&'a str, &'a [usize]), Block>);

struct Block {
    rows: Vec<Row>,
    candidate_count: usize,
}

/// One statistic's value in every shuffle.
#[derive(Default)]
pub(super) struct Shuffled(Vec<f64>);

#[derive(Default)]
pub(super) struct Shuffles {
    /// The largest absolute value among the costs.
    pub(super) suite_cost: Shuffled,
    /// The sum of absolute values over the families.
    pub(super) mix: Shuffled,
    /// The largest [`rise_statistic`] among the scenarios and costs.
    pub(super) scenario_cost: Shuffled,
}

impl<'a> Deck<'a> {
    /// Adds `scale` times the column's difference to a lane.
    pub(super) fn add(&mut self, lane: Lane, column: &'a Column, scale: f64) {
        let lane = match lane {
            Lane::SuiteCost(cost) => cost,
            Lane::Mix(family) => COSTS.len() + family,
            Lane::ScenarioCost(cost) => SUITE_LANES + cost,
        };
        let block = self.0.entry((column.scenario, &column.trials)).or_insert_with(|| Block {
            rows: vec![Row::default(); column.values.len()],
            candidate_count: column.sides()[1].len(),
        });
        let (centre, scale) = (average(&column.values), scale * column.leverage());
        for (row, value) in block.rows.iter_mut().zip(&column.values) {
            row[lane] = (value - centre) * scale;
        }
    }

    pub(super) fn shuffle(self, times: usize) -> Shuffles {
        let mut blocks: Vec<(Vec<&Row>, usize)> = self
            .0
            .values()
            .map(|block| (block.rows.iter().collect(), block.candidate_count))
            .collect();
        let mut random = Random::seeded(SEED);
        let mut shuffles = Shuffles::default();
        for _ in 0..times {
            let mut suite = [0.0; SUITE_LANES];
            let mut steepest = 0.0;
            for (rows, candidate_count) in &mut blocks {
                let mut sum = Row::default();
                for row in random.choose(rows, *candidate_count) {
                    accumulate(&mut sum, row);
                }
                accumulate(&mut suite, &sum);
                let rise = sum[SUITE_LANES..].iter().copied().fold(0.0, f64::max);
                steepest = rise_statistic(rise, rows.len()).max(steepest);
            }
            let (costs, families) = suite.split_at(COSTS.len());
            shuffles.suite_cost.0.push(costs.iter().map(|z| z.abs()).fold(0.0, f64::max));
            shuffles.mix.0.push(families.iter().map(|shift| shift.abs()).sum());
            shuffles.scenario_cost.0.push(steepest);
        }
        shuffles
    }
}

#[inline]
fn accumulate<const LANES: usize>(sum: &mut [f64; LANES], row: &Row) {
    for lane in 0..LANES {
        sum[lane] += row[lane];
    }
}

/// The square of a scenario's moderated t, or zero for a fall.
///
/// `rise` is the difference over `sqrt((SST + 4 v0) * leverage)`. The total sum of squares, SST,
/// is the same in every shuffle, and the one within the sides follows from it and the difference.
#[inline]
pub(super) fn rise_statistic(rise: f64, trials: usize) -> f64 {
    let explained = rise.max(0.0).powi(2);
    (trials + 2) as f64 * explained / (1.0 - explained)
}

impl Shuffled {
    /// The observed labelling counts as one more shuffle, and ties count as extreme.
    pub(super) fn p_value(&self, observed: f64) -> f64 {
        let least = observed - ROUNDING * observed.max(1.0);
        let as_extreme = self.0.iter().filter(|value| **value >= least).count();
        (1 + as_extreme) as f64 / (1 + self.0.len()) as f64
    }

    pub(super) fn quantile(&self, level: f64) -> Option<f64> {
        let last = self.0.len().checked_sub(1)?;
        let rank = ((level * last as f64).ceil() as usize).min(last);
        Some(*self.0.clone().select_nth_unstable_by(rank, f64::total_cmp).1)
    }
}
