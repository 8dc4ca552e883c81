//! This module finds the results of the model's latest tool calls in a request.
//!
//! An id alone does not identify a call, because some models use the same id in every reply, or even
//! for every call of one reply. Results are therefore paired with calls by their order too.

use std::borrow::Cow;
use std::collections::HashMap;

use canarygrid_wire::{Request, ToolResult};

/// This holds, for each id, one entry for each call with that id in the order of the conversation.
/// The entry of a call that has no result is `None`.
pub(super) struct ResultsById<'a>(HashMap<String, Vec<Option<Cow<'a, ToolResult>>>>);

impl<'a> ResultsById<'a> {
    pub(super) fn of(request: &'a Request) -> Self {
        let mut by_id: HashMap<String, Vec<Option<Cow<ToolResult>>>> = HashMap::new();
        for part in request.parts() {
            if let Some(call) = part.to_tool_call() {
                by_id.entry(call.id.clone()).or_default().push(None);
            }
            let Some(result) = part.to_tool_result() else { continue };

            // A result answers the first of the calls since the last result. There is no such call
            // if the provider stores the earlier messages.
            let entries = by_id.entry(result.call_id.clone()).or_default();
            let answered = entries.iter().rposition(Option::is_some).map_or(0, |index| index + 1);
            match entries.get_mut(answered) {
                Some(entry) => *entry = Some(result),
                None => entries.push(Some(result)),
            }
        }
        Self(by_id)
    }

    /// Returns the result of the call at `position` among the last `count` calls with this id.
    pub(super) fn find(&self, id: &str, position: usize, count: usize) -> Option<&ToolResult> {
        let entries = self.0.get(id)?;
        entries.get(entries.len().saturating_sub(count) + position)?.as_deref()
    }
}
