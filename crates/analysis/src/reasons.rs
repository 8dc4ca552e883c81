//! This module describes what blocks in a comparison's tiers and fingerprints. The gate and the
//! probes describe their own.

use std::collections::BTreeMap;

use canarygrid_wire::Route;

use crate::blocking_change::{BlockingChange, ChangeKind, ChangeSize};
use crate::identifiers::hide_identifiers;
use crate::tiers::TierRule;
use crate::{Difference, FingerprintChange, Metric, MetricChange, ScenarioTiers};

/// A clause names at most this many scenarios. If there are more, it only counts them.
const MAX_NAMED_SCENARIOS: usize = 3;
/// Dates and paths in a prompt move its tokens a little between two runs of the same arms.
const REPEAT_ALLOWANCE_PERCENT: f64 = 1.0;

/// Describes a change to a fingerprint that blocks.
pub(crate) fn describe_blocked_change(change: &FingerprintChange) -> BlockingChange {
    let path = change.path();
    let (kind, what_happened) = match (change.describe_loss(), &change.difference) {
        (Some(loss), _) => (ChangeKind::Loss, loss),
        (None, Difference::Setting { before, after }) => {
            let [before, after] = [before, after].map(Difference::format_value);
            (ChangeKind::Setting, format!("{path} went from {before} to {after}"))
        }
        (None, Difference::Text { .. }) => (ChangeKind::Setting, format!("{path} changed")),
    };
    let entry = change.accept_entry();
    BlockingChange {
        released_wording: Some(format!(
            "{what_happened}; to accept that, add {entry} to gate.accept"
        )),
        value: Some(change.name_new_value()),
        entry: Some(entry),
        ..BlockingChange::new(kind, path, hide_identifiers(&what_happened))
    }
}

/// Describes each measure that is red and blocks in some scenario, starting with success.
pub(crate) fn describe_red_tiers(
    scenarios: &[ScenarioTiers],
    rule: TierRule,
    route: Option<Route>,
) -> Vec<BlockingChange> {
    let mut changes = Vec::new();
    let mut add = |kind,
                   name: &str,
                   words: &str,
                   sizes: BTreeMap<String, ChangeSize>,
                   end: &str| {
        if let Some(place) = name_scenarios(scenarios, |tiers| sizes.contains_key(&tiers.scenario))
        {
            let reason = format!("{name} {words} in {place}");
            let change = BlockingChange::new(kind, format!("metric.{name}"), reason.clone() + end);
            // A harness sends other requests on each route, so each has its own sizes.
            let value = route.map(|route| route.name().to_owned());
            changes.push(BlockingChange { sizes, value, released_wording: Some(reason), ..change });
        }
    };

    let falls = measure(scenarios, |tiers| {
        let rates = tiers.success.filter(|_| tiers.has_red_success())?;
        Some(ChangeSize::new(100.0 * (rates.candidate - rates.baseline), 0.0))
    });
    add(ChangeKind::Failure, "success", "fell", falls, "");

    for metric in Metric::ALL {
        let find_red = |tiers: &ScenarioTiers| {
            tiers.metrics.get(&metric).copied().filter(|_| rule.blocks_metric(tiers, metric))
        };
        let kind =
            if metric == Metric::ToolErrors { ChangeKind::Failure } else { ChangeKind::Metric };
        let sizes = measure(scenarios, |tiers| find_red(tiers).map(measure_metric));
        let largest = describe_largest(scenarios.iter().filter_map(find_red));
        add(kind, metric.name(), "is red", sizes, &largest);
    }

    let shifts = measure(scenarios, |tiers| {
        let shift = tiers.tool_distribution.as_ref().filter(|_| tiers.has_red_tool_shift())?;
        Some(ChangeSize::new(shift.points, 0.0))
    });
    add(ChangeKind::Metric, "tool_distribution", "is red", shifts, "");
    changes
}

fn measure(
    scenarios: &[ScenarioTiers],
    find_size: impl Fn(&ScenarioTiers) -> Option<ChangeSize>,
) -> BTreeMap<String, ChangeSize> {
    scenarios.iter().filter_map(|tiers| Some((tiers.scenario.clone(), find_size(tiers)?))).collect()
}

/// A rise from zero has no percentage, so it is measured in the metric's own unit.
fn measure_metric(change: MetricChange) -> ChangeSize {
    match change.percent {
        Some(percent) => ChangeSize::new(percent, REPEAT_ALLOWANCE_PERCENT),
        None => ChangeSize::new(change.candidate, 0.0),
    }
}

fn describe_largest(changes: impl Iterator<Item = MetricChange>) -> String {
    let percents = changes.map(|change| change.percent.unwrap_or(f64::INFINITY));
    match percents.max_by(|left, right| left.abs().total_cmp(&right.abs())) {
        Some(f64::INFINITY) => ", where it rose from zero".to_owned(),
        Some(percent) if percent < 0.0 => format!(", where it fell by up to {:.1}%", -percent),
        Some(percent) => format!(", where it rose by up to {percent:.1}%"),
        None => String::new(),
    }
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
