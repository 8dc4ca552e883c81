//! This module counts the live trials in which a metric that the gate tests is unknown.
//!
//! The gate tests the values that it has. The trials that lack one may be the costly ones, such as
//! those whose long replies were logged with no token count.

use crate::allowance::MissingEvidence;
use crate::gaps::Gap;
use crate::gate::tested_metrics;
use crate::pairing::PairedScenario;
use crate::{Metric, TrialRow};

/// A few trials on either side may lack a value by chance, as when an agent is killed in a call.
const TOLERATED_EXCESS_SHARE: f64 = 0.10;

/// This says in how many of one side's compared trials a metric is unknown.
#[derive(Clone, Copy)]
struct UnknownCount {
    unknown: usize,
    trials: usize,
}

impl UnknownCount {
    /// Returns the count of the baseline, and then that of the candidate.
    fn of_both_sides(paired: &[PairedScenario], metric: Metric) -> [Self; 2] {
        let baseline: Vec<_> = paired.iter().flat_map(|pair| &pair.baseline).copied().collect();
        let candidate: Vec<_> = paired.iter().flat_map(|pair| &pair.candidate).copied().collect();
        [Self::of(&baseline, metric), Self::of(&candidate, metric)]
    }

    fn of(trials: &[&TrialRow], metric: Metric) -> Self {
        let unknown = trials.iter().filter(|trial| trial.measures.get(metric).is_none()).count();
        Self { unknown, trials: trials.len() }
    }

    fn share(self) -> f64 {
        self.unknown as f64 / self.trials.max(1) as f64
    }
}

/// Returns a gap if the candidate lacks a metric clearly more often than the baseline does.
pub(crate) fn find_lost_metrics(paired: &[PairedScenario], candidate_name: &str) -> Option<Gap> {
    let mut clauses = Vec::new();
    for metric in tested_metrics() {
        let [baseline, candidate] = UnknownCount::of_both_sides(paired, metric);
        if candidate.share() > baseline.share() + TOLERATED_EXCESS_SHARE {
            let UnknownCount { unknown, trials } = candidate;
            clauses.push(format!("{} in {unknown} of {trials} trials", metric.name()));
        }
    }
    if clauses.is_empty() {
        return None;
    }
    let description =
        format!("{candidate_name} lacks values that the baseline has: {}", clauses.join(", "));
    Some(Gap { kind: MissingEvidence::Metrics, description, cure: None })
}

/// Returns a caveat for each metric that the gate tested on only some of the trials.
pub(crate) fn note_partly_known_metrics(paired: &[PairedScenario]) -> Vec<String> {
    let mut caveats = Vec::new();
    for metric in tested_metrics() {
        let sides = UnknownCount::of_both_sides(paired, metric);
        let unknown: usize = sides.iter().map(|side| side.unknown).sum();
        let trials: usize = sides.iter().map(|side| side.trials).sum();
        if unknown > 0 && sides.iter().all(|side| side.unknown < side.trials) {
            let name = metric.name();
            caveats.push(format!(
                "{name} is unknown in {unknown} of {trials} trials, which its means leave out"
            ));
        }
    }
    caveats
}
