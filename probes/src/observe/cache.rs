//! This module observes what a provider's prompt cache would make of the requests.

use canarygrid_transcript::find_cache_min_tokens;
use canarygrid_wire::{PrefixBreak, Usage, find_breaks_with_billing_block, simulate_cache};

use super::requests::ChosenRequests;
use super::value::Observed;

impl ChosenRequests<'_> {
    pub(super) fn cache_read_percent(&self) -> Observed {
        let calls = simulate_cache(self.wire, find_cache_min_tokens).calls;
        let chosen = calls.iter().filter(|call| self.indexes.contains(&call.index));
        let usage: Usage = chosen.map(|call| call.bill.usage()).sum();
        let share = usage.cache_read as f64 / usage.input().max(1) as f64;
        self.unless_none_chosen(Observed::Number((100.0 * share).round()))
    }

    pub(super) fn prefix_breaks(&self) -> Observed {
        self.list_places(&simulate_cache(self.wire, find_cache_min_tokens).breaks)
    }

    pub(super) fn exact_prefix_breaks(&self) -> Observed {
        self.list_places(&find_breaks_with_billing_block(self.wire))
    }

    fn list_places(&self, breaks: &[PrefixBreak]) -> Observed {
        let chosen = breaks.iter().filter(|found| self.indexes.contains(&found.call));
        let places = chosen.map(|found| format!("{} of request {}", found.place, found.request));
        self.unless_none_chosen(Observed::List(places.collect()))
    }
}
