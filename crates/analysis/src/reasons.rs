//! This module writes the clauses that say why a comparison did not pass. The gate writes its own.

use canarygrid_wire::Mode;

use crate::{ArmSummary, Difference, FingerprintChange, Metric, Rule, ScenarioTiers, Status, Tier};

/// Beyond this many, the scenarios in a clause are counted instead of named.
const MAX_NAMED_SCENARIOS: usize = 3;

/// Describes a change to a fingerprint that blocks, and says how to accept it.
pub(crate) fn explain_blocked_change(change: &FingerprintChange) -> String {
    let path = change.path();
    let what_happened = match &change.difference {
        Difference::Setting { before, after } => {
            format!("went from {} to {}", Difference::spell(before), Difference::spell(after))
        }
        Difference::Text { .. } => "changed".to_owned(),
    };
    format!("{path} {what_happened}; to accept that, add {} to gate.accept", change.accept_entry())
}

/// Returns a clause for each measure that is red in some scenario, starting with success.
pub(crate) fn explain_red_tiers(scenarios: &[ScenarioTiers], mode: Mode) -> Vec<String> {
    let mut reasons = Vec::new();

    if let Some(place) = name_red_scenarios(scenarios, |tiers| Some(tiers.success?.tier)) {
        reasons.push(format!("success fell in {place}"));
    }

    for metric in Metric::ALL.into_iter().filter(|metric| metric.counts_in(mode)) {
        let place = name_red_scenarios(scenarios, |tiers| Some(tiers.metrics.get(&metric)?.tier));
        if let Some(place) = place {
            reasons.push(format!("{} is red in {place}", metric.name()));
        }
    }

    let place = name_red_scenarios(scenarios, |tiers| Some(tiers.tool_distribution.as_ref()?.tier));
    if let Some(place) = place {
        reasons.push(format!("tool_distribution is red in {place}"));
    }
    reasons
}

/// Names or counts the scenarios in which `read_tier` finds red, or returns `None` if there are none.
fn name_red_scenarios(
    scenarios: &[ScenarioTiers],
    read_tier: impl Fn(&ScenarioTiers) -> Option<Tier>,
) -> Option<String> {
    let red = scenarios.iter().filter(|tiers| read_tier(tiers) == Some(Tier::Red));
    let names: Vec<&str> = red.map(|tiers| tiers.scenario.as_str()).collect();

    match names.len() {
        0 => None,
        1..=MAX_NAMED_SCENARIOS => Some(names.join(", ")),
        count => Some(format!("{count} of {} scenarios", scenarios.len())),
    }
}

/// Returns a clause for each gap in the evidence that prevents a pass, even if nothing got worse.
pub(crate) fn explain_missing_evidence(
    baseline: &ArmSummary,
    candidate: &ArmSummary,
    scenarios: &[ScenarioTiers],
    rule: Rule,
) -> Vec<String> {
    let mut reasons = Vec::new();

    if scenarios.iter().all(|scenario| scenario.success.is_none() && scenario.metrics.is_empty()) {
        reasons.push("no scenario has measured trials on both sides".to_owned());
    }

    for arm in [baseline, candidate] {
        let mut missing = arm.count(Status::Pending);
        // The gate has its own rule for how many infrastructure errors are too many.
        if rule == Rule::Tiers {
            missing += arm.count(Status::InfrastructureError);
        }
        if missing > 0 {
            reasons.push(format!(
                "{} has no result for {missing} of its trials; run the same command to resume",
                arm.name
            ));
        }
    }

    let lost_an_ability = baseline.harness == candidate.harness
        && baseline.count(Status::Unsupported) == 0
        && candidate.count(Status::Unsupported) > 0;
    if lost_an_ability {
        reasons.push(format!("{} cannot play steps that {} can", candidate.name, baseline.name));
    }
    reasons
}
