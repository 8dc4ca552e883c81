//! Holds one attempt to its budget.
//!
//! A call is admitted while its caps are unspent, and charged when it ends. So spending passes a
//! cap by no more than the calls that were in flight.

use std::sync::Arc;

use canarygrid_transcript::Prices;
use canarygrid_wire::{Budget, Charge, Usage};
use futures::future::BoxFuture;
use tokio::sync::watch;

/// Why a call was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Halt {
    #[error("the trial's budget of {0} is spent")]
    TrialCap(String),
    #[error("the run's budget of {0} is spent; raise it, and run the same command to resume")]
    RunCap(String),
    #[error(
        "{0} has no price, so a cap in dollars cannot hold; add it under `prices`, or set `budget.allow_unmetered`"
    )]
    Unpriced(String),
    #[error("the run has ended")]
    RunEnded,
}

/// A run's spending, which all of its workers share.
pub trait Ledger: Send + Sync {
    /// Enters what this attempt has spent so far. Gives the run's total, or `None` if it has ended.
    fn enter(&self, so_far: Charge) -> BoxFuture<'_, Option<Charge>>;
}

pub struct Meter {
    budget: Budget,
    prices: Prices,
    ledger: Arc<dyn Ledger>,
    spent: watch::Sender<Charge>,
}

pub fn check_priced(budget: &Budget, prices: &Prices, model: &str) -> Result<(), Halt> {
    let is_priced = prices.of(model, Usage::default()).is_some();
    if budget.caps_dollars() && !budget.allow_unmetered && !is_priced {
        return Err(Halt::Unpriced(model.to_owned()));
    }
    Ok(())
}

impl Meter {
    pub fn new(budget: Budget, prices: Prices, ledger: Arc<dyn Ledger>) -> Self {
        Self { budget, prices, ledger, spent: watch::Sender::default() }
    }

    pub fn spent(&self) -> Charge {
        *self.spent.borrow()
    }

    pub fn charge(&self, model: &str, usage: Usage) {
        let usd = self.prices.of(model, usage).unwrap_or(0.0);
        let charge = Charge { tokens: usage.input().saturating_add(usage.output), usd };
        self.spent.send_modify(|spent| *spent += charge);
    }

    /// Enters each charge in the ledger as it is made, for as long as this is polled.
    pub async fn keep_ledger(&self) -> std::convert::Infallible {
        let mut spent = self.spent.subscribe();
        loop {
            spent.changed().await.ok();
            self.ledger.enter(self.spent()).await;
        }
    }

    /// Under a cap on the run, this waits for as long as the ledger is out of reach.
    pub async fn check_unspent(&self) -> Result<(), Halt> {
        let cap = self.budget.whole_run();
        if !cap.is_set() {
            return Ok(());
        }
        let total = self.ledger.enter(self.spent()).await.ok_or(Halt::RunEnded)?;
        cap.reached_by(total).map_or(Ok(()), |cap| Err(Halt::RunCap(cap)))
    }

    pub(crate) async fn admit(&self, model: &str) -> Result<(), Halt> {
        if let Some(cap) = self.budget.per_trial.reached_by(self.spent()) {
            return Err(Halt::TrialCap(cap));
        }
        self.check_unspent().await?;
        check_priced(&self.budget, &self.prices, model)
    }
}
