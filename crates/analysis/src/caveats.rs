//! This module writes the caveats of a comparison. A caveat tells the reader how far to trust the
//! comparison, and never changes its verdict.

use std::collections::BTreeSet;

use canarygrid_wire::Mode;

use crate::dollar_basis::note_mixed_dollars;
use crate::routes::find_different_routes;
use crate::upgrade::note_identical_arms;
use crate::{ArmSummary, Fingerprint, Metric, Rule, ScenarioTiers, Side, Status, TrialRow};

/// Returns every caveat that applies. Each array holds the baseline and then the candidate.
pub(crate) fn list_caveats(
    [baseline_side, candidate_side]: [&Side; 2],
    [baseline, candidate]: [&ArmSummary; 2],
    scenarios: &[ScenarioTiers],
    rule: Rule,
) -> Vec<String> {
    let mut caveats = Vec::new();
    caveats.extend(note_identical_arms([baseline_side, candidate_side], [baseline, candidate]));
    caveats.extend(note_different_models(baseline, candidate));
    caveats.extend(note_different_routes(baseline_side, candidate_side));
    caveats.extend(note_different_resources(baseline_side, candidate_side));
    if baseline.mode == Mode::Live {
        caveats.extend(note_stored_baseline(baseline_side, candidate_side));
    }
    caveats.extend(note_lost_trials(baseline));
    caveats.extend(note_lost_trials(candidate));
    caveats.extend(note_different_work(scenarios));
    let notes: BTreeSet<&String> = baseline_side.notes().chain(candidate_side.notes()).collect();
    caveats.extend(notes.into_iter().cloned());
    caveats.extend(note_mixed_dollars([baseline_side, candidate_side]));
    // The gate has its own list of what was not checked.
    if rule == Rule::Tiers {
        caveats.extend(note_unknown_tokens(scenarios));
    }
    caveats.extend(note_skipped_steps(baseline));
    caveats.extend(note_skipped_steps(candidate));
    caveats.extend(note_invalid_masks([baseline_side, candidate_side]));
    caveats
}

fn note_different_models(baseline: &ArmSummary, candidate: &ArmSummary) -> Option<String> {
    let before = baseline.model.as_ref()?;
    let after = candidate.model.as_ref()?;
    if before == after {
        return None;
    }
    Some(format!("the models differ ({before} and {after}), which confounds the harness's effect"))
}

fn note_different_routes(baseline: &Side, candidate: &Side) -> Option<String> {
    let [before, after] = find_different_routes([baseline, candidate])?;
    Some(format!("the routes differ ({before} and {after}), which confounds the harness's effect"))
}

fn note_different_resources(baseline: &Side, candidate: &Side) -> Option<String> {
    let before = baseline.resources.as_ref()?;
    let after = candidate.resources.as_ref()?;
    if before == after {
        return None;
    }
    Some(format!("the resources differ ({before}, and {after})"))
}

fn note_stored_baseline(baseline: &Side, candidate: &Side) -> Option<String> {
    if baseline.run == candidate.run {
        return None;
    }
    Some("the baseline is a stored one, which is weaker evidence than one run alongside".to_owned())
}

fn note_lost_trials(arm: &ArmSummary) -> Option<String> {
    match arm.count(Status::InfrastructureError) {
        0 => None,
        lost => Some(format!("{} lost {lost} trials to infrastructure errors", arm.name)),
    }
}

fn note_different_work(scenarios: &[ScenarioTiers]) -> Option<String> {
    if scenarios.iter().all(|tiers| tiers.scenario != TrialRow::NO_SCENARIO) {
        return None;
    }
    let caveat =
        "observational: the sides did different work, so a difference may not be the harness's";
    Some(caveat.to_owned())
}

fn note_unknown_tokens(scenarios: &[ScenarioTiers]) -> Option<String> {
    let total = scenarios.len();
    match scenarios.iter().filter(|tiers| !tiers.metrics.contains_key(&Metric::TokensIn)).count() {
        0 => None,
        unknown => Some(format!(
            "tokens are unknown, and went unchecked, in {unknown} of {total} scenarios"
        )),
    }
}

fn note_invalid_masks(sides: [&Side; 2]) -> BTreeSet<String> {
    let fingerprints = sides.into_iter().flat_map(|side| side.fingerprints.values());
    fingerprints.flat_map(Fingerprint::list_caveats).collect()
}

fn note_skipped_steps(arm: &ArmSummary) -> Option<String> {
    if arm.skipped_steps.is_empty() {
        return None;
    }
    let counts: Vec<String> =
        arm.skipped_steps.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
    let skipped = counts.join(" and ");
    Some(format!("{} cannot perform some scripted steps, and skipped {skipped}", arm.name))
}
