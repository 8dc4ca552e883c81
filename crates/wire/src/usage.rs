//! This module defines token counts, and says where each count came from.
//!
//! The protocols read these counts from replies. Budgets and the analysis add them up.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// Usage counts tokens by kind. The kinds do not overlap, because each has its own price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// These input tokens were neither read from the provider's cache nor written to it.
    pub uncached_input: u64,
    /// These input tokens were read from the provider's cache.
    pub cache_read: u64,
    /// These input tokens were written to the provider's cache.
    pub cache_write: u64,
    /// The model wrote these tokens.
    pub output: u64,
}

impl Usage {
    /// Returns all input tokens, including cache reads and writes.
    pub fn input(&self) -> u64 {
        self.uncached_input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            uncached_input: self.uncached_input.saturating_add(other.uncached_input),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            output: self.output.saturating_add(other.output),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Add::add)
    }
}

/// This says where a token count came from. The variants go from most to least trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UsageSource {
    /// The provider reported the count in a reply that passed through the gateway.
    #[default]
    Wire,
    /// The harness reported the count in its own log.
    Harness,
    /// The count was estimated from the size of the text.
    Estimated,
    /// Nobody reported a count.
    Unknown,
}

impl UsageSource {
    /// This array lists every source, from most to least trusted.
    pub const ALL: [Self; 4] = [Self::Wire, Self::Harness, Self::Estimated, Self::Unknown];

    /// Returns the source's name as reports show it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wire => "wire",
            Self::Harness => "harness",
            Self::Estimated => "estimated",
            Self::Unknown => "unknown",
        }
    }
}

/// A spend is what one or more model calls used, together with how far that can be trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    /// These counts are only a lower bound when the source is [`UsageSource::Unknown`].
    pub usage: Usage,
    /// This is the least trusted source among the calls.
    pub source: UsageSource,
}

impl Spend {
    /// This is the spend of a call whose usage nobody reported.
    pub const UNKNOWN: Self = Self {
        usage: Usage { uncached_input: 0, cache_read: 0, cache_write: 0, output: 0 },
        source: UsageSource::Unknown,
    };

    /// Returns the usage, or `None` if any part of it is unknown.
    pub fn known(&self) -> Option<Usage> {
        (self.source != UsageSource::Unknown).then_some(self.usage)
    }
}

impl Add for Spend {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // A total can be trusted only as far as its least trusted part.
        let source = self.source.max(other.source);
        Self { usage: self.usage + other.usage, source }
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        spends.fold(Self::default(), Add::add)
    }
}

/// A charge is what a budget counts for one or more model calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    /// This counts input and output tokens. A call with no reported usage adds its estimate.
    pub tokens: u64,
    /// This counts US dollars. A call to a model with no price adds nothing.
    pub usd: f64,
}

impl AddAssign for Charge {
    fn add_assign(&mut self, other: Self) {
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.usd += other.usd;
    }
}
