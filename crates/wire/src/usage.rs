//! Token counts, and where each came from.

use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Part, Request};

/// The customary figure for English and code. Only estimates use it.
const BYTES_PER_TOKEN: usize = 4;

/// Tokens by kind. The kinds do not overlap, since each has its own price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub uncached_input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// Where a figure came from, the most trusted first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Wire,
    Harness,
    Estimated,
    Unknown,
}

/// What some model calls used. With [`Source::Unknown`], `usage` is only a lower bound.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    pub usage: Usage,
    pub source: Source,
}

/// What a budget counts. Missing usage counts as its estimate, and an unpriced model as no dollars.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub tokens: u64,
    pub usd: f64,
}

impl AddAssign for Charge {
    fn add_assign(&mut self, other: Self) {
        self.tokens = self.tokens.saturating_add(other.tokens);
        self.usd += other.usd;
    }
}

impl Usage {
    /// From OpenAI's counts, whose input includes the cached share that `details` gives.
    pub(crate) fn including_cache(input: &Value, details: &Value, output: &Value) -> Option<Self> {
        let input = input.as_u64()?;
        let cache_read = details["cached_tokens"].as_u64().unwrap_or(0).min(input);
        Some(Self {
            uncached_input: input - cache_read,
            cache_read,
            cache_write: 0,
            output: output.as_u64()?,
        })
    }

    /// All input, cache reads and writes included.
    pub fn input(&self) -> u64 {
        self.uncached_input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    /// Sizes a call by its content, leaving out the envelope that a model never sees.
    pub fn estimate(request: &Request, reply: &[Part]) -> Self {
        let tools = request
            .tools
            .iter()
            .map(|tool| tool.name.len() + tool.description.len() + tool.schema.to_string().len());
        let input: usize = request.parts().map(content_bytes).chain(tools).sum();
        let output: usize = reply.iter().map(content_bytes).sum();
        Self {
            uncached_input: input.div_ceil(BYTES_PER_TOKEN) as u64,
            output: output.div_ceil(BYTES_PER_TOKEN) as u64,
            ..Self::default()
        }
    }
}

fn content_bytes(part: &Part) -> usize {
    match part {
        Part::Text(text) | Part::Thinking { text, .. } => text.len(),
        Part::ToolCall(call) => call.name.len() + call.arguments.to_string().len(),
        Part::ToolResult(result) => result.content.len(),
        Part::Other(value) => value.to_string().len(),
    }
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Wire, Self::Harness, Self::Estimated, Self::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Self::Wire => "wire",
            Self::Harness => "harness",
            Self::Estimated => "estimated",
            Self::Unknown => "unknown",
        }
    }
}

impl Spend {
    pub const UNKNOWN: Self = Self {
        usage: Usage { uncached_input: 0, cache_read: 0, cache_write: 0, output: 0 },
        source: Source::Unknown,
    };

    pub fn known(&self) -> Option<Usage> {
        (self.source != Source::Unknown).then_some(self.usage)
    }
}

impl Add for Spend {
    type Output = Self;

    /// A total is only as trustworthy as its weakest term.
    fn add(self, other: Self) -> Self {
        let (ours, theirs) = (self.usage, other.usage);
        let usage = Usage {
            uncached_input: ours.uncached_input.saturating_add(theirs.uncached_input),
            cache_read: ours.cache_read.saturating_add(theirs.cache_read),
            cache_write: ours.cache_write.saturating_add(theirs.cache_write),
            output: ours.output.saturating_add(theirs.output),
        };
        Self { usage, source: self.source.max(other.source) }
    }
}

impl std::iter::Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        spends.fold(Self::default(), Add::add)
    }
}
