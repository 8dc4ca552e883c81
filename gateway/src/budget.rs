//! Caps on what live trials may spend.
//!
//! A call is admitted while its caps are unspent, and charged when it ends. So spending passes a
//! cap by no more than the calls that were in flight.

use std::sync::{Arc, Mutex, PoisonError};

use canarygrid_wire::{Charge, Usage};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// US dollars for the whole run, with all its attempts and resumptions.
    pub usd: Option<f64>,
    /// Tokens, in and out, for the whole run.
    pub tokens: Option<u64>,
    /// A trial that asks for more than this fails.
    pub per_trial: Cap,
    /// Consent to spending that a cap cannot see: an unpriced model, or a harness that bypasses the gateway.
    pub allow_unmetered: bool,
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cap {
    usd: Option<f64>,
    tokens: Option<u64>,
}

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
}

type Pricing = dyn Fn(&str, Usage) -> Option<f64> + Send + Sync;

/// One run's spending.
pub struct Ledger {
    budget: Budget,
    price: Box<Pricing>,
    spent: Mutex<Charge>,
}

/// One attempt's spending, which also goes to its run's ledger.
pub struct Meter {
    ledger: Arc<Ledger>,
    spent: Mutex<Charge>,
}

impl Budget {
    pub fn validate(&self) -> Result<(), String> {
        let is_sound = [self.usd, self.per_trial.usd].iter().flatten().all(|usd| *usd >= 0.0);
        is_sound.then_some(()).ok_or_else(|| "`budget` needs dollars of 0 or more".to_owned())
    }

    /// Whether spending that the gateway cannot see would defeat a cap, with no consent given.
    pub fn forbids_unmetered(&self) -> bool {
        !self.allow_unmetered
            && (self.caps_dollars() || self.tokens.or(self.per_trial.tokens).is_some())
    }

    fn caps_dollars(&self) -> bool {
        self.usd.or(self.per_trial.usd).is_some()
    }
}

impl Cap {
    fn reached_by(self, spent: &Mutex<Charge>) -> Option<String> {
        let spent = *spent.lock().unwrap_or_else(PoisonError::into_inner);
        let dollars = self.usd.filter(|usd| spent.usd >= *usd).map(|usd| format!("${usd}"));
        dollars.or_else(|| {
            self.tokens
                .filter(|tokens| spent.tokens >= *tokens)
                .map(|tokens| format!("{tokens} tokens"))
        })
    }
}

impl Ledger {
    /// `price` gives dollars for a model's usage, if the model has a price.
    pub fn new(
        budget: Budget,
        spent: Charge,
        price: impl Fn(&str, Usage) -> Option<f64> + Send + Sync + 'static,
    ) -> Self {
        Self { budget, price: Box::new(price), spent: Mutex::new(spent) }
    }

    pub fn check_priced(&self, model: &str) -> Result<(), Halt> {
        let is_priced = || (self.price)(model, Usage { output: 1, ..Usage::default() }).is_some();
        if self.budget.caps_dollars() && !self.budget.allow_unmetered && !is_priced() {
            return Err(Halt::Unpriced(model.to_owned()));
        }
        Ok(())
    }

    pub fn check_unspent(&self) -> Result<(), Halt> {
        let cap = Cap { usd: self.budget.usd, tokens: self.budget.tokens };
        cap.reached_by(&self.spent).map_or(Ok(()), |cap| Err(Halt::RunCap(cap)))
    }
}

impl Meter {
    pub fn new(ledger: Arc<Ledger>) -> Self {
        Self { ledger, spent: Mutex::default() }
    }

    pub fn spent(&self) -> Charge {
        *self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn admit(&self, model: &str) -> Result<(), Halt> {
        if let Some(cap) = self.ledger.budget.per_trial.reached_by(&self.spent) {
            return Err(Halt::TrialCap(cap));
        }
        self.ledger.check_unspent()?;
        self.ledger.check_priced(model)
    }

    pub fn charge(&self, model: &str, usage: Usage) {
        let usd = (self.ledger.price)(model, usage).unwrap_or(0.0);
        let charge = Charge { tokens: usage.input().saturating_add(usage.output), usd };
        for account in [&self.spent, &self.ledger.spent] {
            *account.lock().unwrap_or_else(PoisonError::into_inner) += charge;
        }
    }
}
