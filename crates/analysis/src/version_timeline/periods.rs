//! This module divides each harness's versions into periods, and builds the sides to compare.

use canarygrid_wire::Mode;
use serde::Serialize;

use super::change_points::{MIN_PERIOD_TRIALS, find_change_points};
use crate::{ArmSummary, Side};

/// A harness's timeline has at most this many comparisons, unless its trials come from a run.
const MAX_CUTS: usize = 8;
/// If no change stands out, a history with this many comparisons or fewer is still shown whole.
const MAX_CUTS_IN_SHORT_HISTORY: usize = 4;
/// In such a history, versions are pooled until they have this many trials.
const TRIALS_IN_SHORT_HISTORY: usize = 5;

/// The versions of one or more harnesses, divided into periods. Every version is in exactly one.
#[derive(Debug)]
pub struct VersionTimeline<'a> {
    periods: Vec<Vec<&'a Side>>,
}

/// A period is one or more neighbouring versions of a harness, whose trials are pooled.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct VersionPeriod {
    /// These are the versions, with the oldest first.
    pub versions: Vec<String>,
    /// This summarizes all their trials. Its name is like `claude-code@2.1.1..2.1.7`.
    pub summary: ArmSummary,
    /// This is the position of the comparison with the period before, if the harness has one.
    pub comparison: Option<usize>,
}

/// This says which versions stand for two periods when they are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ComparedVersions {
    /// Only the versions next to the boundary do. More are added while they have too few trials.
    Nearest,
    /// All the versions of each period do.
    All,
}

impl<'a> VersionTimeline<'a> {
    /// Divides the sides that [`Grouping::Version`](crate::Grouping::Version) formed into periods.
    pub fn new(sides: &'a [Side]) -> Self {
        let mut periods = Vec::new();
        for harness in sides.chunk_by(is_same_harness) {
            let versions: Vec<&Side> = harness.iter().collect();
            let mut start = 0;
            for end in choose_cuts(&versions).into_iter().chain([versions.len()]) {
                periods.push(versions[start..end].to_vec());
                start = end;
            }
        }
        Self { periods }
    }

    /// Returns a baseline and a candidate for each period that follows another of the same harness.
    pub fn build_pairs(&self, compared: ComparedVersions) -> Vec<(Side, Side)> {
        let mut pairs = Vec::new();
        for (earlier, later) in self.periods.iter().zip(self.periods.iter().skip(1)) {
            if !is_same_harness(earlier[0], later[0]) {
                continue;
            }
            pairs.push(match compared {
                ComparedVersions::All => (pool(earlier), pool(later)),
                ComparedVersions::Nearest => {
                    let first = earlier.len() - count_needed_versions(earlier.iter().rev());
                    (pool(&earlier[first..]), pool(&later[..count_needed_versions(later.iter())]))
                }
            });
        }
        pairs
    }

    /// Describes every period, with the oldest of each harness first.
    pub fn describe_periods(&self) -> Vec<VersionPeriod> {
        let mut descriptions = Vec::new();
        let mut comparisons = 0..;
        for (position, period) in self.periods.iter().enumerate() {
            let has_earlier =
                position > 0 && is_same_harness(self.periods[position - 1][0], period[0]);
            descriptions.push(VersionPeriod {
                versions: period.iter().map(|side| split_name(side).1.to_owned()).collect(),
                summary: pool(period).summary(),
                comparison: if has_earlier { comparisons.next() } else { None },
            });
        }
        descriptions
    }
}

/// Returns the position of each version with which a new period starts.
fn choose_cuts(versions: &[&Side]) -> Vec<usize> {
    // Fixed replies leave no noise to pool against, and pooling would hide a changed fingerprint.
    let is_from_a_run = versions.iter().any(|side| {
        !side.fingerprints.is_empty() || side.trials.iter().any(|trial| trial.mode != Mode::Live)
    });
    if is_from_a_run || versions.len() <= 2 {
        return (1..versions.len()).collect();
    }

    let change_points = find_change_points(versions, MAX_CUTS);
    if !change_points.is_empty() {
        return change_points;
    }

    let mut cuts = Vec::new();
    let mut trials = 0;
    for (position, side) in versions.iter().enumerate() {
        if trials >= TRIALS_IN_SHORT_HISTORY {
            cuts.push(position);
            trials = 0;
        }
        trials += count_scored(side);
    }
    if (1..=MAX_CUTS_IN_SHORT_HISTORY).contains(&cuts.len()) {
        return cuts;
    }
    // Nothing stands out, so the question that remains is whether the newest version is safe.
    vec![versions.len() - 1]
}

/// Counts how many of the versions it takes to have enough trials. If all have too few, it takes all.
fn count_needed_versions<'a>(versions: impl Iterator<Item = &'a &'a Side>) -> usize {
    let mut count = 0;
    let mut trials = 0;
    for side in versions {
        count += 1;
        trials += count_scored(side);
        if trials >= MIN_PERIOD_TRIALS {
            break;
        }
    }
    count
}

/// Returns one side with the trials of all the versions.
fn pool(versions: &[&Side]) -> Side {
    let mut pooled = versions[0].clone();
    if let [_, later @ .., last] = versions {
        pooled.name = format!("{}..{}", pooled.name, split_name(last).1);
        for side in later.iter().chain([last]) {
            pooled.trials.extend(side.trials.iter().cloned());
            pooled.labels.extend(side.labels.iter().cloned());
        }
        for trial in &mut pooled.trials {
            trial.arm.clone_from(&pooled.name);
        }
        pooled.renumber_trials();
    }
    pooled
}

fn count_scored(side: &Side) -> usize {
    side.trials.iter().filter(|trial| trial.status.is_scored()).count()
}

fn is_same_harness(one: &Side, other: &Side) -> bool {
    split_name(one).0 == split_name(other).0
}

/// Returns the harness and the version in a side's name.
fn split_name(side: &Side) -> (&str, &str) {
    side.name.rsplit_once('@').unwrap_or((&side.name, ""))
}
