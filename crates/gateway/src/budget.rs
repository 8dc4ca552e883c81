//! This module keeps one attempt within its budget, and reports its spending to the run's ledger.
//!
//! A call is admitted while no cap has been reached, and is charged when it ends. Spending can
//! therefore exceed a cap, but only by the calls that were in flight when the cap was reached.

use std::convert::Infallible;
use std::sync::Arc;

use canarygrid_transcript::Prices;
use canarygrid_wire::{Budget, Charge, Usage};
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
    let needs_price = budget.caps_dollars() && !budget.allow_unmetered;
    let has_price = prices.cost(model, Usage::default()).is_some();
    if needs_price && !has_price {
        return Err(Halt::Unpriced(model.to_owned()));
    }
    Ok(())
}

/// A meter counts what one attempt spends, and decides whether it may make another call.
pub struct Meter {
    budget: Budget,
    prices: Prices,
    ledger: Arc<dyn Ledger>,
    /// This is a channel so that [`Self::keep_ledger`] can wait for each change.
    spent: watch::Sender<Charge>,
}

impl Meter {
    /// Creates a meter for an attempt that has spent nothing yet.
    pub fn new(budget: Budget, prices: Prices, ledger: Arc<dyn Ledger>) -> Self {
        Self { budget, prices, ledger, spent: watch::Sender::default() }
    }

    /// Returns what the attempt has spent so far.
    pub fn spent(&self) -> Charge {
        *self.spent.borrow()
    }

    /// Adds the usage of one call to `model`. A model with no price adds tokens but no dollars.
    pub fn charge(&self, model: &str, usage: Usage) {
        let tokens = usage.input().saturating_add(usage.output);
        let usd = self.prices.cost(model, usage).unwrap_or(0.0);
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
        check_priced(&self.budget, &self.prices, model)
    }
}
