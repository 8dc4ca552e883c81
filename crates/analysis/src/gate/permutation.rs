//! This module runs a stratified permutation test, from which gate checks take their p-values.
//!
//! A *test statistic* is one number that grows as the sides differ more. If the candidate is really
//! the same as the baseline, it is an accident which trial belongs to which side. So the test
//! assigns each scenario's trials to the sides at random, thousands of times, and computes the
//! statistic for each such *permutation*. The results are the *null distribution*: what the
//! statistic looks like when nothing has changed. The p-value is the share of them that are at least
//! as large as the observed statistic.
//!
//! The gate spends nearly all its time here, so the work is arranged to be cheap. Once a stratum's
//! mean is subtracted from its values, the difference between its sides is a fixed multiple of the
//! candidate's sum. Each trial therefore becomes one row of scaled values, which holds the variables
//! of all the gate checks, and a permutation only adds up the rows that it assigns to the candidate.

use std::collections::BTreeMap;
use std::ops::Range;

use super::stratum::Stratum;
use crate::statistics::{ROUNDING_TOLERANCE, SplitMix64, mean};

/// The seed is fixed, so that the same trials always get the same verdict.
const SEED: u64 = u64::from_be_bytes(*b"canaries");

/// This tells the permutation test how to compute the test statistic of one gate check.
pub(super) struct TestStatistic<'a> {
    /// Each variable, such as input tokens, has one stratum for each scenario that knows it.
    pub(super) variables: Vec<Vec<WeightedStratum<'a>>>,
    pub(super) formula: Formula,
}

/// The difference between this stratum's sides is multiplied by `weight` before a formula sees it.
pub(super) struct WeightedStratum<'a> {
    pub(super) stratum: &'a Stratum<'a>,
    pub(super) weight: f64,
}

/// A formula turns weighted differences, one for each variable, into a test statistic.
#[derive(Clone, Copy)]
pub(super) enum Formula {
    /// The function receives each variable's differences added up over the scenarios.
    WholeSuite(fn(differences: &[f64]) -> f64),
    /// The function is applied to each scenario, and the statistic is its largest result.
    WorstScenario(fn(differences: &[f64], trial_count: usize) -> f64),
}

/// A null distribution holds the value of one test statistic in every permutation.
#[derive(Default)]
pub(super) struct NullDistribution(Vec<f64>);

impl NullDistribution {
    /// Returns the share of the permutations whose statistic is at least `observed`. The real
    /// assignment of the trials counts as one more permutation, so the result is never zero.
    pub(super) fn p_value(&self, observed: f64) -> f64 {
        let threshold = observed - ROUNDING_TOLERANCE * observed.max(1.0);
        let at_least_as_large = self.0.iter().filter(|&&value| value >= threshold).count();
        (1 + at_least_as_large) as f64 / (1 + self.0.len()) as f64
    }

    /// Returns the value that the statistic stays within with the given probability.
    pub(super) fn quantile(&self, probability: f64) -> Option<f64> {
        let last_rank = self.0.len().checked_sub(1)?;
        let rank = ((probability * last_rank as f64).ceil() as usize).min(last_rank);

        let mut values = self.0.clone();
        let (_, value, _) = values.select_nth_unstable_by(rank, f64::total_cmp);
        Some(*value)
    }
}

/// Returns the largest of the values, or zero if none is positive.
///
/// It runs for every scenario in every permutation, where it is faster than `f64::max`.
#[inline]
pub(super) fn find_largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| if value > largest { value } else { largest })
}

/// A block is a set of trials that are permuted among themselves. It has one row for each trial.
///
/// A scenario is normally one block, so that a trial moves with all its values. A variable that some
/// trials lack gets a block of its own. That keeps the number of its values on each side fixed, and
/// so keeps its test exact.
struct TrialBlock<const WIDTH: usize> {
    rows: Vec<[f64; WIDTH]>,
    candidate_size: usize,
}

/// This is the state of one block in the current permutation.
struct PermutedBlock<'a, const WIDTH: usize> {
    /// The first `candidate_size` rows are the candidate's.
    rows: Vec<&'a [f64; WIDTH]>,
    candidate_size: usize,
    /// This is the sum of the candidate's rows, which is each variable's weighted difference.
    differences: [f64; WIDTH],
}

/// Returns the null distribution of each statistic, all from the same permutations.
///
/// `WIDTH` is the number of variables in all the statistics together. It is a constant so that the
/// compiler can add up rows in registers.
pub(super) fn run_permutation_test<const WIDTH: usize>(
    statistics: &[TestStatistic],
    permutations: usize,
) -> Vec<NullDistribution> {
    let blocks = build_blocks::<WIDTH>(statistics);
    let mut permuted: Vec<_> = blocks.iter().map(PermutedBlock::new).collect();
    let mut recorders = build_recorders(statistics, permutations);
    let mut random = SplitMix64::new(SEED);

    for _ in 0..permutations {
        let mut suite_differences = [0.0; WIDTH];
        for block in &mut permuted {
            block.permute(&mut random);
            add_row(&mut suite_differences, &block.differences);
        }
        for recorder in &mut recorders {
            recorder.record(suite_differences, &permuted);
        }
    }

    recorders.into_iter().map(|recorder| NullDistribution(recorder.values)).collect()
}

/// Lays out the statistics' variables side by side, as the columns of the blocks.
fn build_blocks<const WIDTH: usize>(statistics: &[TestStatistic]) -> Vec<TrialBlock<WIDTH>> {
    let mut blocks = BTreeMap::new();
    let variables = statistics.iter().flat_map(|statistic| &statistic.variables);
    for (column, strata) in variables.enumerate() {
        for WeightedStratum { stratum, weight } in strata {
            let key = (stratum.scenario, &stratum.trial_positions);
            let block = blocks.entry(key).or_insert_with(|| TrialBlock {
                rows: vec![[0.0; WIDTH]; stratum.values.len()],
                candidate_size: stratum.candidate().len(),
            });

            let centre = mean(&stratum.values);
            let scale = weight * stratum.variance_factor();
            for (row, value) in block.rows.iter_mut().zip(&stratum.values) {
                row[column] = (value - centre) * scale;
            }
        }
    }
    blocks.into_values().collect()
}

impl<'a, const WIDTH: usize> PermutedBlock<'a, WIDTH> {
    fn new(block: &'a TrialBlock<WIDTH>) -> Self {
        Self {
            rows: block.rows.iter().collect(),
            candidate_size: block.candidate_size,
            differences: [0.0; WIDTH],
        }
    }

    /// Draws the candidate's trials at random, and computes the differences that result.
    #[inline]
    fn permute(&mut self, random: &mut SplitMix64) {
        let mut sum = [0.0; WIDTH];
        for row in random.choose(&mut self.rows, self.candidate_size) {
            add_row(&mut sum, row);
        }
        self.differences = sum;
    }
}

#[inline]
fn add_row<const WIDTH: usize>(sum: &mut [f64; WIDTH], row: &[f64; WIDTH]) {
    for column in 0..WIDTH {
        sum[column] += row[column];
    }
}

/// This computes one test statistic after each permutation, and collects the values.
struct StatisticRecorder {
    formula: Formula,
    /// The statistic's variables are in these columns of a row.
    columns: Range<usize>,
    values: Vec<f64>,
}

fn build_recorders(statistics: &[TestStatistic], permutations: usize) -> Vec<StatisticRecorder> {
    let mut recorders = Vec::new();
    let mut next_column = 0;
    for statistic in statistics {
        let columns = next_column..next_column + statistic.variables.len();
        next_column = columns.end;
        let values = Vec::with_capacity(permutations);
        recorders.push(StatisticRecorder { formula: statistic.formula, columns, values });
    }
    recorders
}

impl StatisticRecorder {
    #[inline]
    fn record<const WIDTH: usize>(&mut self, suite: [f64; WIDTH], blocks: &[PermutedBlock<WIDTH>]) {
        let Range { start, end } = self.columns;
        let value = match self.formula {
            Formula::WholeSuite(compute) => compute(&suite[start..end]),
            Formula::WorstScenario(compute) => find_largest(
                blocks
                    .iter()
                    .map(|block| compute(&block.differences[start..end], block.rows.len())),
            ),
        };
        self.values.push(value);
    }
}
