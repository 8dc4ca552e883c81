//! This module measures how far the use of tools shifted between two sides in one scenario.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::thresholds::{Tier, TierLimits};
use crate::pairing::PairedScenario;
use crate::{Measures, TrialRow};

/// This compares each tool's share of the calls on the two sides.
///
/// Within one harness, tools go by their own names. Across two harnesses they go by family.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ToolShift {
    /// This is the sum of the absolute differences in share, from 0 to 200.
    pub points: f64,
    /// This rates the shift.
    pub tier: Tier,
    /// These are the baseline's shares, in percent.
    pub baseline: BTreeMap<String, f64>,
    /// These are the candidate's shares, in percent.
    pub candidate: BTreeMap<String, f64>,
}

/// This says what tool calls are counted by.
#[derive(Clone, Copy)]
enum CountBy {
    ToolName,
    Family,
}

/// Returns the shift, or `None` if no trial of a side says which tools it used.
pub(super) fn measure_tool_shift(pair: &PairedScenario, limits: TierLimits) -> Option<ToolShift> {
    let count_by = choose_how_to_count(pair);
    let baseline = compute_shares(&pair.baseline, count_by)?;
    let candidate = compute_shares(&pair.candidate, count_by)?;

    let tools: BTreeSet<&String> = baseline.keys().chain(candidate.keys()).collect();
    let mut points = 0.0;
    for tool in tools {
        let before = baseline.get(tool).copied().unwrap_or(0.0);
        let after = candidate.get(tool).copied().unwrap_or(0.0);
        points += (before - after).abs();
    }

    Some(ToolShift { points, tier: limits.classify(points), baseline, candidate })
}

fn choose_how_to_count(pair: &PairedScenario) -> CountBy {
    let mut trials = pair.baseline.iter().chain(&pair.candidate);
    let harnesses: BTreeSet<_> = trials.clone().map(|trial| &trial.harness).collect();

    if harnesses.len() == 1 && trials.all(|trial| names_every_call(&trial.measures)) {
        CountBy::ToolName
    } else {
        CountBy::Family
    }
}

fn names_every_call(measures: &Measures) -> bool {
    measures.tools.values().sum::<f64>() == measures.families.values().sum::<f64>()
}

fn compute_shares(trials: &[&TrialRow], count_by: CountBy) -> Option<BTreeMap<String, f64>> {
    if trials.iter().all(|trial| trial.measures.families.is_empty()) {
        return None;
    }

    let mut calls: BTreeMap<&str, f64> = BTreeMap::new();
    for trial in trials {
        for (tool, count) in list_call_counts(&trial.measures, count_by) {
            *calls.entry(tool).or_default() += count;
        }
    }

    let percent_per_call = 100.0 / calls.values().sum::<f64>();
    Some(
        calls
            .into_iter()
            .map(|(tool, count)| (tool.to_owned(), count * percent_per_call))
            .collect(),
    )
}

fn list_call_counts(measures: &Measures, count_by: CountBy) -> Vec<(&str, f64)> {
    match count_by {
        CountBy::ToolName => {
            measures.tools.iter().map(|(name, &count)| (name.as_str(), count)).collect()
        }
        CountBy::Family => {
            let used = measures.families.iter().filter(|&(_, &count)| count > 0.0);
            used.map(|(family, &count)| (family.name(), count)).collect()
        }
    }
}
