//! This module chooses which scenarios of a comparison to show first, and which two trials to show
//! as the example of each. The `scenario_table` module links to those trials, and the `standalone`
//! module embeds them.

use std::cmp::Reverse;

use canarygrid_analysis::{Comparison, Metric, ScenarioTiers, Side, Status, TrialRow};

/// Returns the scenarios with the worst tier first. Within a tier, a fall in success comes first.
pub(super) fn sort_scenarios_worst_first(comparison: &Comparison) -> Vec<&ScenarioTiers> {
    let mut scenarios: Vec<&ScenarioTiers> = comparison.scenarios.iter().collect();
    scenarios.sort_by_key(|scenario| Reverse((scenario.tier, scenario.has_red_success())));
    scenarios
}

/// Returns the baseline trial and the candidate trial that best show how a scenario changed.
///
/// If success fell, they are a trial that passed and a trial that failed. Otherwise they are a
/// typical scored trial of each side.
pub(super) fn choose_example_trials<'a>(
    scenario: &ScenarioTiers,
    [baseline, candidate]: [&'a Side; 2],
) -> Option<[&'a TrialRow; 2]> {
    let name = &scenario.scenario;
    if scenario.has_red_success() {
        let passed = find_median_trial(baseline, name, |status| status == Status::Passed)?;
        let failed = find_median_trial(candidate, name, |status| status == Status::Failed)?;
        Some([passed, failed])
    } else {
        let before = find_median_trial(baseline, name, Status::is_scored)?;
        let after = find_median_trial(candidate, name, Status::is_scored)?;
        Some([before, after])
    }
}

/// Returns the trial with the median number of input tokens, among the side's trials of `scenario`
/// that have a wanted status.
fn find_median_trial<'a>(
    side: &'a Side,
    scenario: &str,
    is_wanted: fn(Status) -> bool,
) -> Option<&'a TrialRow> {
    let mut trials: Vec<&TrialRow> = side
        .trials
        .iter()
        .filter(|trial| trial.scenario == scenario && is_wanted(trial.status))
        .collect();
    trials.sort_by_key(|trial| trial.measures.get(Metric::TokensIn).map(|tokens| tokens as u64));
    trials.get(trials.len() / 2).copied()
}
