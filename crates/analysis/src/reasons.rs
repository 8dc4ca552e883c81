//! This module writes the clauses about a comparison's tiers and fingerprints. The gate writes its own.

use crate::tiers::TierRule;
use crate::{Difference, FingerprintChange, Metric, ScenarioTiers};

/// A clause names at most this many scenarios. If there are more, it only counts them.
const MAX_NAMED_SCENARIOS: usize = 3;

/// Describes a change to a fingerprint that blocks, and says how to accept it.
pub(crate) fn explain_blocked_change(change: &FingerprintChange) -> String {
    let path = change.path();
    let what_happened = change.describe_loss().unwrap_or_else(|| match &change.difference {
        Difference::Setting { before, after } => {
            format!(
                "{path} went from {} to {}",
                Difference::format_value(before),
                Difference::format_value(after)
            )
        }
        Difference::Text { .. } => format!("{path} changed"),
    });
    format!("{what_happened}; to accept that, add {} to gate.accept", change.accept_entry())
}

/// Returns a clause for each measure that is red and blocks in some scenario, starting with success.
pub(crate) fn explain_red_tiers(scenarios: &[ScenarioTiers], rule: TierRule) -> Vec<String> {
    let mut reasons = Vec::new();

    if let Some(place) = name_scenarios(scenarios, ScenarioTiers::has_red_success) {
        reasons.push(format!("success fell in {place}"));
    }
    for metric in Metric::ALL {
        if let Some(place) = name_scenarios(scenarios, |tiers| rule.blocks_metric(tiers, metric)) {
            reasons.push(format!("{} is red in {place}", metric.name()));
        }
    }
    if let Some(place) = name_scenarios(scenarios, ScenarioTiers::has_red_tool_shift) {
        reasons.push(format!("tool_distribution is red in {place}"));
    }
    reasons
}

/// Returns a clause for each kind of token whose fall is red, but does not block.
pub(crate) fn describe_token_savings(scenarios: &[ScenarioTiers], rule: TierRule) -> Vec<String> {
    let mut savings = Vec::new();
    for metric in Metric::ALL {
        if let Some(place) = name_scenarios(scenarios, |tiers| rule.excuses(tiers, metric)) {
            savings.push(format!(
                "{} fell enough to be red in {place}; with the replies held fixed, a fall in \
                 tokens blocks only under --rule tiers",
                metric.name()
            ));
        }
    }
    savings
}

/// Names or counts the scenarios that match, or returns `None` if there are none.
fn name_scenarios(
    scenarios: &[ScenarioTiers],
    matches: impl Fn(&ScenarioTiers) -> bool,
) -> Option<String> {
    let matching = scenarios.iter().filter(|tiers| matches(tiers));
    let names: Vec<&str> = matching.map(|tiers| tiers.scenario.as_str()).collect();

    match names.len() {
        0 => None,
        1..=MAX_NAMED_SCENARIOS => Some(names.join(", ")),
        count => Some(format!("{count} of {} scenarios", scenarios.len())),
    }
}
