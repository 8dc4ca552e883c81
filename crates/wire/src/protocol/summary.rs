//! This module defines what a response says about itself, as opposed to what the model said.

use crate::Bill;

/// A summary holds the facts about a reply that are not part of the conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReplySummary {
    /// A later request may continue the conversation by naming this id.
    pub id: Option<String>,
    /// This is `None` if the provider did not count the tokens.
    pub bill: Option<Bill>,
}
