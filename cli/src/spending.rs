//! This module puts a live run's estimate and its spending into words.

use canarygrid_report::{format_count, format_dollars, format_number};
use canarygrid_runner::Estimate;
use canarygrid_wire::Charge;

pub(crate) fn describe_estimate(estimate: &Estimate) -> String {
    let trials = format_count(estimate.trials as usize, "live trial");
    let is_all_unknown = estimate.usd == 0.0 && !estimate.unpriced_arms.is_empty();
    let amount = if is_all_unknown {
        "unknown".to_owned()
    } else {
        format!("about {}", format_dollars(estimate.usd))
    };

    let mut parts = vec![format!("estimate for up to {trials}: {amount}")];
    if estimate.assumes_short_tasks {
        parts.push("that assumes short tasks, and long ones can cost 50 times as much".to_owned());
    }
    if !estimate.unpriced_arms.is_empty() {
        let arms = estimate.unpriced_arms.join(", ");
        parts.push(format!("no price is known for the model of {arms} (see `prices`)"));
    }
    parts.push(match estimate.budget_usd {
        Some(usd) => format!("the budget is {}", format_dollars(usd)),
        None => "`budget.usd` would set a cap".to_owned(),
    });
    parts.join("; ")
}

/// A model with no price adds tokens but no dollars, so the dollars may be only a part of the bill.
pub(crate) fn describe_spending(spent: Charge, has_unpriced_arm: bool) -> String {
    let tokens = format_number(spent.tokens as f64);
    let dollars = format_dollars(spent.usd);
    if spent.usd == 0.0 && (spent.tokens > 0 || has_unpriced_arm) {
        format!("{tokens} tokens, with no known cost")
    } else if has_unpriced_arm {
        format!("at least {dollars} for {tokens} tokens")
    } else {
        format!("{dollars} for {tokens} tokens")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_price_is_never_shown_as_zero() {
        let unpriced_arms = vec!["mine".to_owned()];
        let estimate = Estimate { trials: 2, unpriced_arms, ..Estimate::default() };
        assert!(
            describe_estimate(&estimate).starts_with("estimate for up to 2 live trials: unknown")
        );

        let spent = Charge { tokens: 1500, usd: 0.0 };
        // A harness may call another model than the one that its arm names.
        for has_unpriced_arm in [true, false] {
            assert_eq!(
                describe_spending(spent, has_unpriced_arm),
                "1,500 tokens, with no known cost"
            );
        }
        let spent = Charge { tokens: 1500, usd: 0.5 };
        assert_eq!(describe_spending(spent, true), "at least $0.50 for 1,500 tokens");
        assert_eq!(describe_spending(spent, false), "$0.50 for 1,500 tokens");
    }
}
