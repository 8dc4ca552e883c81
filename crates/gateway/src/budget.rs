//! This module keeps one attempt within its budget, and reports its spending to the run's ledger.
//!
//! A call is admitted while no cap has been reached, and is charged when it ends. Spending can
//! therefore exceed a cap, but only by the calls that were in flight when the cap was reached.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use canarygrid_transcript::Prices;
use canarygrid_wire::{Bill, Budget, Charge, Usage};
use futures::future::BoxFuture;
use tokio::sync::watch;

/// A halt is the reason why a budget refused a model call.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Halt {
    /// The trial has reached its own cap. The text is the limit, such as `$5`.
    #[error("the trial's budget of {0} is spent")]
    TrialCap(String),
    /// The whole run has reached its cap. The text is the limit, such as `$5`.
    #[error("the run's budget of {0} is spent; raise it, and run the same command to resume")]
    RunCap(String),
    /// The budget has a cap in dollars, but the model with this name has no price.
    #[error(
        "{0} has no price, so a cap in dollars cannot hold; add it under `prices`, or set `budget.allow_unmetered`"
    )]
    Unpriced(String),
    /// The run has ended, so nothing more may be spent on it.
    #[error("the run has ended")]
    RunEnded,
}

/// A ledger holds the total spending of a run. All the run's workers share it.
pub trait Ledger: Send + Sync {
    /// Reports what this attempt has spent so far.
    ///
    /// Returns the total of the whole run, or `None` if the run has ended.
    fn enter(&self, so_far: Charge) -> BoxFuture<'_, Option<Charge>>;
}

/// Checks that `model` has a price, if the budget needs one in order to enforce a cap in dollars.
pub fn check_priced(budget: &Budget, prices: &Prices, model: &str) -> Result<(), Halt> {
    let has_price = prices.cost(model, Usage::default()).is_some();
    if needs_prices(budget) && !has_price {
        return Err(Halt::Unpriced(model.to_owned()));
    }
    Ok(())
}

fn needs_prices(budget: &Budget) -> bool {
    budget.caps_dollars() && !budget.allow_unmetered
}

/// A meter counts what one attempt spends, and decides whether it may make another call.
pub struct Meter {
    budget: Budget,
    prices: Prices,
    ledger: Arc<dyn Ledger>,
    /// This is a channel so that [`Self::keep_ledger`] can wait for each change.
    spent: watch::Sender<Charge>,
    /// A provider billed this model, which was not the requested one, and it has no price.
    unpriced_model: OnceLock<String>,
}

impl Meter {
    /// Creates a meter for an attempt that has spent nothing yet.
    pub fn new(budget: Budget, prices: Prices, ledger: Arc<dyn Ledger>) -> Self {
        Self {
            budget,
            prices,
            ledger,
            spent: watch::Sender::default(),
            unpriced_model: OnceLock::new(),
        }
    }

    /// Returns what the attempt has spent so far.
    pub fn spent(&self) -> Charge {
        *self.spent.borrow()
    }

    /// Adds the usage of one call to `model`. A model with no price adds tokens but no dollars.
    pub fn charge(&self, model: &str, usage: Usage) {
        self.charge_bill(model, &usage.into());
    }

    /// Adds everything that a provider bills for one request to `requested_model`.
    pub fn charge_bill(&self, requested_model: &str, bill: &Bill) {
        let mut usd = 0.0;
        for item in &bill.items {
            usd += self.prices.cost_of_item(requested_model, item).unwrap_or_else(|| {
                let model = item.model.as_deref().unwrap_or(requested_model);
                self.unpriced_model.get_or_init(|| model.to_owned());
                // The requested model's price is nearer to the truth than nothing is.
                self.prices.cost(requested_model, item.usage).unwrap_or(0.0)
            });
        }
        let usage = bill.usage();
        let tokens = usage.input().saturating_add(usage.output);
        self.spent.send_modify(|spent| *spent += Charge { tokens, usd });
    }

    /// Reports the attempt's spending to the ledger after each charge, until the future is dropped.
    pub async fn keep_ledger(&self) -> Infallible {
        let mut changes = self.spent.subscribe();
        loop {
            changes.changed().await.ok();
            self.ledger.enter(self.spent()).await;
        }
    }

    /// Checks that the whole run has not reached its cap.
    ///
    /// If the run has a cap, this waits for as long as the ledger cannot be reached.
    pub async fn check_unspent(&self) -> Result<(), Halt> {
        let cap = self.budget.whole_run();
        if !cap.is_set() {
            return Ok(());
        }

        let run_total = self.ledger.enter(self.spent()).await.ok_or(Halt::RunEnded)?;
        match cap.reached_by(run_total) {
            Some(limit) => Err(Halt::RunCap(limit)),
            None => Ok(()),
        }
    }

    /// Checks that the budget allows another call to `model`.
    pub(crate) async fn admit_call(&self, model: &str) -> Result<(), Halt> {
        if let Some(limit) = self.budget.per_trial.reached_by(self.spent()) {
            return Err(Halt::TrialCap(limit));
        }
        self.check_unspent().await?;
        match self.unpriced_model.get() {
            Some(billed) if needs_prices(&self.budget) => Err(Halt::Unpriced(billed.clone())),
            _ => check_priced(&self.budget, &self.prices, model),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    struct SingleAttemptLedger;

    impl Ledger for SingleAttemptLedger {
        fn enter(&self, so_far: Charge) -> BoxFuture<'_, Option<Charge>> {
            Box::pin(async move { Some(so_far) })
        }
    }

    /// Charges a small call that consults `advisor`, and returns whether $1 allows another call.
    async fn admit_after_advice(advisor: &str) -> Result<(), Halt> {
        let budget = serde_json::from_value(json!({"usd": 1})).unwrap();
        let meter = Meter::new(budget, Prices::default(), Arc::new(SingleAttemptLedger));
        let advice = json!({"type": "advisor_message", "model": advisor, "input_tokens": 300_000, "output_tokens": 1});
        let usage = json!({"input_tokens": 10, "output_tokens": 1, "iterations": [advice]});

        meter.charge_bill("claude-haiku-4-5", &Bill::from_anthropic_usage(&usage).unwrap());
        meter.admit_call("claude-haiku-4-5").await
    }

    #[tokio::test]
    async fn a_cap_holds_for_every_model_on_the_bill() {
        assert_eq!(admit_after_advice("claude-sonnet-4-6").await, Ok(()));
        assert_eq!(admit_after_advice("claude-opus-4-6").await, Err(Halt::RunCap("$1".into())));
        assert_eq!(
            admit_after_advice("claude-new").await,
            Err(Halt::Unpriced("claude-new".into()))
        );
    }
}
