//! This module writes the sentence of a summary that says what an upgrade does to the bill.

use canarygrid_analysis::{Comparison, Metric, MetricChange, Tier};
use canarygrid_wire::Route;

use super::parts::UpgradeParts;
use crate::numbers::format_dollars;
use crate::text::join_with_and;

/// A smaller change, in percent, is called none.
const NOTICEABLE_PERCENT: f64 = 1.0;

/// The names of the amounts that stand in for dollars, or explain them.
const AMOUNTS: [(Metric, &str); 3] = [
    (Metric::TokensIn, "input tokens"),
    (Metric::TokensOut, "output tokens"),
    (Metric::ToolCallCount, "tool calls"),
];

pub(super) fn describe_bill(parts: &UpgradeParts) -> String {
    let costs: Vec<(String, Option<Route>)> = parts
        .comparisons()
        .filter_map(|comparison| Some((describe_cost(comparison)?, comparison.route())))
        .collect();
    let subject = if parts.worst.money().is_estimate { "By estimate, a task" } else { "A task" };
    match &costs[..] {
        [] => describe_amounts(parts),
        [(cost, _), (other, _)] if cost == other => format!("{subject} costs {cost}."),
        _ => {
            let clauses: Vec<String> =
                costs.iter().map(|(cost, route)| cost.clone() + describe_route(*route)).collect();
            format!("{subject} costs {}.", clauses.join(", and "))
        }
    }
}

fn describe_route(route: Option<Route>) -> &'static str {
    match route {
        Some(Route::Direct) => " when the vendor is called directly",
        Some(_) => " behind a company gateway",
        None => "",
    }
}

fn describe_amounts(parts: &UpgradeParts) -> String {
    let amounts: Vec<String> = AMOUNTS
        .into_iter()
        .filter_map(|(metric, name)| describe_amount(parts.worst.suite.get(&metric)?, name))
        .collect();
    if amounts.is_empty() {
        "What a task costs is unknown.".to_owned()
    } else {
        format!("What a task costs is unknown, but it takes {}.", join_with_and(&amounts))
    }
}

/// Returns words such as `20% more ($0.10 to $0.12)`.
fn describe_cost(comparison: &Comparison) -> Option<String> {
    let change = comparison.money().usd_per_trial?;
    let [before, after] = [change.baseline, change.candidate].map(format_dollars);
    let cost = match change.percent {
        Some(percent) if percent.abs() < NOTICEABLE_PERCENT => format!("the same ({after})"),
        Some(percent) => {
            let word = if percent < 0.0 { "less" } else { "more" };
            format!("{:.0}% {word} ({before} to {after})", percent.abs())
        }
        None => format!("{after} in place of nothing"),
    };
    // More calls take more time, whatever they cost.
    let calls =
        comparison.suite.get(&Metric::ToolCallCount).filter(|calls| calls.tier == Tier::Red);
    Some(match calls.and_then(|calls| describe_amount(calls, "tool calls")) {
        Some(calls) => format!("{cost} with {calls}"),
        None => cost,
    })
}

fn describe_amount(change: &MetricChange, name: &str) -> Option<String> {
    let percent = change.percent.filter(|percent| percent.abs() >= NOTICEABLE_PERCENT)?;
    let word = if percent < 0.0 { "fewer" } else { "more" };
    Some(format!("{:.0}% {word} {name}", percent.abs()))
}
