//! This module words the change in money, which every headline gives in the same way.

use canarygrid_analysis::{MeanChange, MoneyChange};

use crate::numbers::{format_count, format_dollars, format_rate, format_signed_percent};

/// Returns a phrase such as `$0.37 → $1.32 a trial (+256.8%), cache hits 82% → 0%`. It says so if
/// either number is unknown, and marks an estimate with `~`.
pub fn describe_money(money: &MoneyChange) -> String {
    let mark = if money.is_estimate { "~" } else { "" };
    let dollars = match money.usd_per_trial {
        Some(change) => describe_dollars(change, mark, money.unpriced_scenarios),
        None => "dollars a trial unknown".to_owned(),
    };
    let cache_hits = match money.cache_hit_rate {
        Some(change) => format_both_sides(change, mark, format_rate),
        None => "unknown".to_owned(),
    };
    format!("{dollars}, cache hits {cache_hits}")
}

/// Returns a phrase such as `+256.8%`, or `None` if the dollars are unknown.
pub(crate) fn describe_cost_change(money: &MoneyChange) -> Option<String> {
    money.usd_per_trial.map(|change| format_signed_percent(change.percent))
}

fn describe_dollars(change: MeanChange, mark: &str, unpriced_scenarios: usize) -> String {
    let mut note = format_signed_percent(change.percent);
    if unpriced_scenarios > 0 {
        note += &format!("; unknown in {}", format_count(unpriced_scenarios, "scenario"));
    }
    format!("{} a trial ({note})", format_both_sides(change, mark, format_dollars))
}

fn format_both_sides(change: MeanChange, mark: &str, format_value: fn(f64) -> String) -> String {
    format!("{mark}{} → {mark}{}", format_value(change.baseline), format_value(change.candidate))
}
