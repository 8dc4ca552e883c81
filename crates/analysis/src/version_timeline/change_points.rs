//! This module finds the places in a sequence of versions at which the trials change.
//!
//! It looks for the stretch of versions that differs most from the rest, cuts there, and looks again in
//! each piece. That is called *circular binary segmentation*. A cut is made only if shuffled trials
//! seldom have a stretch that differs as much, so the number of versions adds no false alarms.

use std::collections::BTreeMap;
use std::ops::Range;

use canarygrid_transcript::Family;

use crate::statistics::{ROUNDING_TOLERANCE, SplitMix64, sorted_mean};
use crate::{Metric, Side, TrialRow};

/// The gate can say little about fewer trials than this, so no period is cut shorter.
pub(super) const MIN_PERIOD_TRIALS: usize = 3;

const PERMUTATIONS: usize = 299;
/// With this many shuffles that differ as much, the p-value is 0.02.
const MAX_EXTREME_PERMUTATIONS: usize = 5;
const SEED: u64 = 1;

/// A trial counts as at most this many standard deviations from the mean, so that a single long
/// session is not a change.
const MAX_DEVIATIONS: f64 = 3.0;

/// The logarithms of these metrics are searched. Each has a value that stands in for zero.
const METRICS: [(Metric, f64); 4] = [
    (Metric::ToolCallCount, 0.5),
    (Metric::TokensIn, 0.5),
    (Metric::TokensOut, 0.5),
    (Metric::CostUsd, 0.0001),
];
/// The signals of a trial are those metrics, its success, and each family's share of its tool calls.
const SIGNAL_COUNT: usize = METRICS.len() + 1 + Family::ALL.len();

/// This holds how far each signal of a trial is from the mean of its scenario. Unknown is zero.
type Scores = [f64; SIGNAL_COUNT];

/// This is a stretch of versions, and how much it differs from the others around it.
struct Stretch {
    versions: Range<usize>,
    strength: f64,
}

/// Returns, in order, the position of each version with which a new period starts. If there are more
/// than `max_cuts`, it returns the strongest.
pub(super) fn find_change_points(versions: &[&Side], max_cuts: usize) -> Vec<usize> {
    let mut cuts = Vec::new();
    let mut candidates: Vec<_> =
        find_significant_stretch(versions, 0..versions.len()).into_iter().collect();

    while let Some((piece, stretch)) = candidates.pop() {
        let bounds = [piece.start, stretch.versions.start, stretch.versions.end, piece.end];
        let new_cuts: Vec<usize> =
            bounds.into_iter().filter(|bound| ![piece.start, piece.end].contains(bound)).collect();
        if cuts.len() + new_cuts.len() > max_cuts {
            continue;
        }

        cuts.extend(new_cuts);
        for pair in bounds.windows(2) {
            candidates.extend(find_significant_stretch(versions, pair[0]..pair[1]));
        }
        candidates.sort_by(|(_, one), (_, other)| one.strength.total_cmp(&other.strength));
    }
    cuts.sort_unstable();
    cuts
}

/// Returns `piece` with the stretch in it that differs most, unless chance could explain that.
fn find_significant_stretch(
    versions: &[&Side],
    piece: Range<usize>,
) -> Option<(Range<usize>, Stretch)> {
    let mut trials: Vec<&TrialRow> = Vec::new();
    let mut offsets = vec![0];
    for side in &versions[piece.clone()] {
        trials.extend(side.trials.iter().filter(|trial| trial.status.is_scored()));
        offsets.push(trials.len());
    }

    let mut scenarios: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, trial) in trials.iter().enumerate() {
        scenarios.entry(&trial.scenario).or_default().push(position);
    }
    let scenarios: Vec<Vec<usize>> = scenarios.into_values().collect();

    let mut scores = compute_scores(&trials, &scenarios);
    let Stretch { versions: found, strength } = find_strongest_stretch(&scores, &offsets)?;

    let mut random = SplitMix64::new(SEED);
    let mut extreme_permutations = 0;
    for _ in 0..PERMUTATIONS {
        shuffle_within_scenarios(&mut scores, &scenarios, &mut random);
        if find_strongest_stretch(&scores, &offsets)?.strength + ROUNDING_TOLERANCE >= strength {
            extreme_permutations += 1;
        }
        if extreme_permutations > MAX_EXTREME_PERMUTATIONS {
            return None;
        }
    }

    let versions = piece.start + found.start..piece.start + found.end;
    Some((piece, Stretch { versions, strength }))
}

fn read_signals(trial: &TrialRow) -> Vec<Option<f64>> {
    let measures = &trial.measures;
    let mut signals = Vec::with_capacity(SIGNAL_COUNT);
    for (metric, floor) in METRICS {
        signals.push(measures.get(metric).map(|value| value.max(floor).ln()));
    }
    signals.push(trial.status.success().map(f64::from));

    let calls: f64 = measures.families.values().sum();
    for family in Family::ALL {
        signals.push(Some(measures.families.get(&family).unwrap_or(&0.0) / calls));
    }
    // A trial with no tool calls has no shares.
    signals.into_iter().map(|signal| signal.filter(|value| value.is_finite())).collect()
}

/// `scenarios` holds the positions of each scenario's trials.
fn compute_scores(trials: &[&TrialRow], scenarios: &[Vec<usize>]) -> Vec<Scores> {
    let signals: Vec<_> = trials.iter().copied().map(read_signals).collect();
    let mut scores = vec![[0.0; SIGNAL_COUNT]; trials.len()];

    for signal in 0..SIGNAL_COUNT {
        for positions in scenarios {
            let known = positions.iter().filter_map(|&position| signals[position][signal]);
            let Some(centre) = sorted_mean(known) else { continue };
            for &position in positions {
                scores[position][signal] = signals[position][signal].unwrap_or(centre) - centre;
            }
        }

        let variance =
            sorted_mean(scores.iter().map(|score| score[signal].powi(2))).unwrap_or_default();
        let deviation = variance.sqrt();
        for score in &mut scores {
            let is_constant = deviation < ROUNDING_TOLERANCE;
            let standardized = if is_constant { 0.0 } else { score[signal] / deviation };
            score[signal] = standardized.clamp(-MAX_DEVIATIONS, MAX_DEVIATIONS);
        }
    }
    scores
}

fn shuffle_within_scenarios(
    scores: &mut [Scores],
    scenarios: &[Vec<usize>],
    random: &mut SplitMix64,
) {
    for positions in scenarios {
        for last in 1..positions.len() {
            scores.swap(positions[last], positions[random.next_below(last + 1)]);
        }
    }
}

/// Returns the stretch whose mean score differs most from that of the other versions, in any signal.
/// Version `i` has the trials from `offsets[i]` up to `offsets[i + 1]`.
fn find_strongest_stretch(scores: &[Scores], offsets: &[usize]) -> Option<Stretch> {
    let total = scores.len();
    let sums = sum_before_each_version(scores, offsets);
    let is_allowed_rest = |trials: usize| trials == 0 || trials >= MIN_PERIOD_TRIALS;

    let mut strongest: Option<Stretch> = None;
    for start in (0..offsets.len()).filter(|&start| is_allowed_rest(offsets[start])) {
        for end in start + 1..offsets.len() {
            let inside = offsets[end] - offsets[start];
            if !(MIN_PERIOD_TRIALS..total).contains(&inside)
                || !is_allowed_rest(total - offsets[end])
            {
                continue;
            }

            let mut largest_sum: f64 = 0.0;
            for (before, after) in sums[start].iter().zip(&sums[end]) {
                largest_sum = largest_sum.max((after - before).abs());
            }
            // This is the square of the z-score of the difference.
            let strength = largest_sum.powi(2) * total as f64 / (inside * (total - inside)) as f64;
            if strongest.as_ref().is_none_or(|stretch| strength > stretch.strength) {
                strongest = Some(Stretch { versions: start..end, strength });
            }
        }
    }
    strongest
}

/// Returns the sum of the scores before each offset, less what their mean would add up to there.
fn sum_before_each_version(scores: &[Scores], offsets: &[usize]) -> Vec<Scores> {
    let mut running = [0.0; SIGNAL_COUNT];
    let mut sums = vec![running];
    for version in offsets.windows(2) {
        for trial in &scores[version[0]..version[1]] {
            for (sum, score) in running.iter_mut().zip(trial) {
                *sum += score;
            }
        }
        sums.push(running);
    }

    for (sums_here, &offset) in sums.iter_mut().zip(offsets) {
        for (sum, total) in sums_here.iter_mut().zip(running) {
            *sum -= total * offset as f64 / scores.len() as f64;
        }
    }
    sums
}
