//! This module defines the caps on what live trials may spend.
//!
//! Users write a budget in their settings, and the gateway checks it before each model call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Charge;

/// These caps limit what live trials may spend. A cap that is left out does not apply.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// The whole run may spend this many US dollars, over all its attempts and resumptions.
    pub usd: Option<f64>,
    /// The whole run may use this many tokens, counting both input and output.
    pub tokens: Option<u64>,
    /// A trial fails if it calls the model again after it has reached this cap.
    pub per_trial: Cap,
    /// Set this to allow spending that the caps cannot see, which comes from a model with no price
    /// or from a harness that bypasses the gateway.
    pub allow_unmetered: bool,
}

/// A cap limits spending in dollars, in tokens or in both.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cap {
    /// This is the limit in US dollars.
    usd: Option<f64>,
    /// This is the limit in tokens, counting both input and output.
    tokens: Option<u64>,
}

impl Budget {
    /// Checks that every amount in dollars is a number of zero or more.
    pub fn validate(&self) -> Result<(), String> {
        for usd in [self.usd, self.per_trial.usd].into_iter().flatten() {
            if usd < 0.0 || usd.is_nan() {
                return Err("`budget` needs dollars of 0 or more".to_owned());
            }
        }
        Ok(())
    }

    /// Returns whether a cap is set and the user has not allowed spending that it cannot see.
    pub fn forbids_unmetered(&self) -> bool {
        let has_cap = self.whole_run().is_set() || self.per_trial.is_set();
        has_cap && !self.allow_unmetered
    }

    /// Returns the cap on the whole run.
    pub fn whole_run(&self) -> Cap {
        Cap { usd: self.usd, tokens: self.tokens }
    }

    /// Returns whether the run or each trial has a cap in dollars.
    pub fn caps_dollars(&self) -> bool {
        self.usd.is_some() || self.per_trial.usd.is_some()
    }
}

impl Cap {
    /// Returns whether this cap limits anything.
    pub fn is_set(self) -> bool {
        self.usd.is_some() || self.tokens.is_some()
    }

    /// Returns the limit that `spent` has reached, in words such as `$5` or `1000 tokens`.
    pub fn reached_by(self, spent: Charge) -> Option<String> {
        match (self.usd, self.tokens) {
            (Some(usd), _) if spent.usd >= usd => Some(format!("${usd}")),
            (_, Some(tokens)) if spent.tokens >= tokens => Some(format!("{tokens} tokens")),
            _ => None,
        }
    }
}
