//! This module defines a bill and its items. They hold amounts, and `canarygrid-transcript` prices
//! them.

use serde::{Deserialize, Serialize};

use crate::Usage;

/// A bill lists what a provider charges for. One reply can take several calls, to several models.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
#[non_exhaustive]
pub struct Bill {
    /// The items do not overlap. The first is for the model that wrote the reply.
    pub items: Vec<BillItem>,
}

/// An item is what one call to one model used, with everything that decides its price.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct BillItem {
    /// The provider says that this model ran. If it is `None`, the requested model did.
    #[serde(skip_serializing_if = "is_default")]
    pub model: Option<String>,
    /// These are the call's tokens.
    pub usage: Usage,
    /// This is the part of the cache writes that Anthropic keeps for an hour.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write_1h: u64,
    /// This is the part of the cache writes that OpenAI keeps for 12 hours.
    #[serde(skip_serializing_if = "is_default")]
    pub cache_write_12h: u64,
    /// The provider ran this many web searches, each of which has a fee.
    #[serde(skip_serializing_if = "is_default")]
    pub web_searches: u64,
    /// This is true if the call ran in Anthropic's fast mode.
    #[serde(skip_serializing_if = "is_default")]
    pub is_fast: bool,
    /// This is true if Anthropic kept the inference in the United States.
    #[serde(skip_serializing_if = "is_default")]
    pub is_us_only: bool,
    /// This is OpenAI's service tier, such as `priority` or `flex`, unless it is the usual one.
    #[serde(skip_serializing_if = "is_default")]
    pub service_tier: Option<String>,
    /// This is true if the item adds up several calls, so that its input is not one call's context.
    #[serde(skip_serializing_if = "is_default")]
    pub is_sum: bool,
}

impl BillItem {
    /// Creates the item of one call to the requested model, with no options.
    pub fn new(usage: Usage) -> Self {
        Self { usage, ..Self::default() }
    }

    /// Creates the item of any number of calls to the requested model, with no options.
    pub fn sum(usage: Usage) -> Self {
        Self { is_sum: true, ..Self::new(usage) }
    }
}

impl From<BillItem> for Bill {
    fn from(item: BillItem) -> Self {
        Self { items: vec![item] }
    }
}

impl From<Usage> for Bill {
    fn from(usage: Usage) -> Self {
        BillItem::new(usage).into()
    }
}

impl Bill {
    /// Returns the tokens of all the items together.
    pub fn usage(&self) -> Usage {
        self.items.iter().map(|item| item.usage).sum()
    }

    /// Names the model of every item that does not name its own.
    #[must_use]
    pub fn with_model(mut self, model: Option<&str>) -> Self {
        for item in &mut self.items {
            if item.model.is_none() {
                item.model = model.filter(|name| !name.is_empty()).map(String::from);
            }
        }
        self
    }

    /// Returns a bill for exactly `usage` that keeps as much of this bill's detail as it can.
    ///
    /// The two differ when `usage` is an estimate, as it is for a reply that was cut short.
    #[must_use]
    pub fn fit_to(mut self, usage: Usage) -> Self {
        let own = self.usage();
        let Some(first) = self.items.first_mut() else { return usage.into() };

        let has_same_input = Usage { output: usage.output, ..own } == usage;
        if has_same_input && let Some(missing_output) = usage.output.checked_sub(own.output) {
            first.usage.output = first.usage.output.saturating_add(missing_output);
            return self;
        }
        BillItem { usage, cache_write_1h: 0, cache_write_12h: 0, ..first.clone() }.into()
    }

    /// Returns `None` for a bill with no input. Every call has some, so a server that reports none
    /// has not counted.
    pub(super) fn unless_uncounted(self) -> Option<Self> {
        if self.usage().input() == 0 { None } else { Some(self) }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
