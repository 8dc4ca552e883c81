//! This module describes the compaction that a provider carries out for a harness.
//!
//! Most harnesses compact by asking the model for a summary in words. OpenAI's Responses API can
//! instead turn a conversation into one opaque item. A harness asks for that at a path of its own,
//! or with a trigger at the end of an ordinary request.

use serde_json::json;

use crate::{ModelEndpoint, Part, Reply, Request};

impl Request {
    /// Returns whether this request, which was sent to `endpoint`, asks the provider to compact it.
    pub fn asks_provider_to_compact(&self, endpoint: &ModelEndpoint) -> bool {
        let is_trigger =
            |part: &Part| matches!(part, Part::Other(item) if item["type"] == "compaction_trigger");
        endpoint.is_compaction() || self.parts().next_back().is_some_and(is_trigger)
    }
}

impl Reply {
    /// Returns the reply as a provider's compaction, whose one item holds the reply's text. A reply
    /// that has such an item already is returned as it is.
    #[must_use]
    pub fn into_provider_compaction(self) -> Self {
        // An item that was recorded from a provider has its content under this name too.
        let is_compaction = |part: &Part| match part {
            Part::Other(item) => {
                item["type"] != "reasoning" && item["encrypted_content"].is_string()
            }
            _ => false,
        };
        if self.parts.iter().any(is_compaction) {
            return self;
        }
        let item = json!({"type": "compaction", "encrypted_content": self.text()});
        Self { parts: vec![Part::Other(item)], ..self }
    }
}
