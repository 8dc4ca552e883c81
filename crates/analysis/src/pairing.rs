//! This module finds the scenarios on which two sides can be compared, and says why others cannot.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::scenario_identity::ran_one_scenario;
use crate::{Side, Status, TrialRow};

/// This holds both sides' scored trials of one scenario.
pub(crate) struct PairedScenario<'a> {
    pub(crate) name: &'a str,
    pub(crate) baseline: Vec<&'a TrialRow>,
    pub(crate) candidate: Vec<&'a TrialRow>,
}

/// This names a scenario that a comparison or a leaderboard could not use.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// This is the name of the scenario.
    pub scenario: String,
    /// This clause says why it was left out.
    pub why: String,
}

/// This divides all the scenarios of two sides into those that can be compared and the rest.
#[derive(Default)]
pub(crate) struct ScenarioPairing<'a> {
    pub(crate) paired: Vec<PairedScenario<'a>>,
    pub(crate) left_out: Vec<LeftOut>,
}

/// Pairs the sides' trials by scenario, in the order of the scenarios' names.
pub(crate) fn pair_scenarios<'a>(baseline: &'a Side, candidate: &'a Side) -> ScenarioPairing<'a> {
    let mut baseline_scenarios = baseline.by_scenario();
    let mut candidate_scenarios = candidate.by_scenario();
    let names: BTreeSet<&str> =
        baseline_scenarios.keys().chain(candidate_scenarios.keys()).copied().collect();

    let mut pairing = ScenarioPairing::default();
    for name in names {
        let baseline_trials = baseline_scenarios.remove(name).unwrap_or_default();
        let candidate_trials = candidate_scenarios.remove(name).unwrap_or_default();
        let all_trials = [baseline_trials.as_slice(), candidate_trials.as_slice()].concat();

        let obstacle = explain_lack_of_scored_trials(baseline, &baseline_trials)
            .or_else(|| explain_lack_of_scored_trials(candidate, &candidate_trials))
            .or_else(|| explain_edited_scenario(&all_trials))
            .or_else(|| explain_mixed_modes(&all_trials));
        match obstacle {
            Some(why) => pairing.left_out.push(LeftOut { scenario: name.to_owned(), why }),
            None => pairing.paired.push(PairedScenario {
                name,
                baseline: select_scored(baseline_trials),
                candidate: select_scored(candidate_trials),
            }),
        }
    }
    pairing
}

fn select_scored(trials: Vec<&TrialRow>) -> Vec<&TrialRow> {
    trials.into_iter().filter(|trial| trial.status.is_scored()).collect()
}

/// Says why a side has no scored trial of a scenario, or returns `None` if it has one.
fn explain_lack_of_scored_trials(side: &Side, trials: &[&TrialRow]) -> Option<String> {
    let arm = &side.name;
    let Some(best) = trials.iter().min_by_key(|trial| (trial.status, &trial.detail)) else {
        return Some(format!("{arm} did not run it"));
    };

    let detail = best.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    match best.status {
        Status::Passed | Status::Failed | Status::Ungraded => None,
        Status::Unsupported => Some(format!("unsupported by {arm}{detail}")),
        Status::InfrastructureError => Some(format!("an infrastructure error for {arm}{detail}")),
        Status::Pending => Some(format!("{arm} has not run it yet")),
    }
}

/// Returns a clause if the trials of a scenario did not all run on the same content.
pub(crate) fn explain_edited_scenario(trials: &[&TrialRow]) -> Option<String> {
    let was_edited = !ran_one_scenario(trials.iter().copied());
    was_edited.then(|| "it was edited between the trials".to_owned())
}

fn explain_mixed_modes(trials: &[&TrialRow]) -> Option<String> {
    let first_mode = trials.first()?.mode;
    let is_mixed = trials.iter().any(|trial| trial.mode != first_mode);
    is_mixed.then(|| "its trials ran in different modes".to_owned())
}
