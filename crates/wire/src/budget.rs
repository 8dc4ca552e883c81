//! Caps on what live trials may spend.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Charge;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Cap {
    usd: Option<f64>,
    tokens: Option<u64>,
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

    pub fn whole_run(&self) -> Cap {
        Cap { usd: self.usd, tokens: self.tokens }
    }

    pub fn caps_dollars(&self) -> bool {
        self.usd.or(self.per_trial.usd).is_some()
    }
}

impl Cap {
    pub fn is_set(self) -> bool {
        self.usd.is_some() || self.tokens.is_some()
    }

    /// The limit that `spent` has reached, in words.
    pub fn reached_by(self, spent: Charge) -> Option<String> {
        let dollars = self.usd.filter(|usd| spent.usd >= *usd).map(|usd| format!("${usd}"));
        dollars.or_else(|| {
            self.tokens
                .filter(|tokens| spent.tokens >= *tokens)
                .map(|tokens| format!("{tokens} tokens"))
        })
    }
}
