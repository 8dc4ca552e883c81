//! This module works out what a provider's prompt cache would have done with the calls of a wire
//! log. It gives scripted and replayed trials the bills that no provider wrote for them.
//!
//! Each request is laid out as a [`Prompt`], a row of blocks in the order in which the provider
//! reads them. The vendor's rules then say which prefix is read from the cache and which is
//! written. The text of a message is read once, however many requests in a row repeat it.

mod block;
mod breakpoints;
mod breaks;
mod charge;
mod entries;
mod prompt;
mod rules;
mod schedule;
#[cfg(test)]
mod tests;

use self::breaks::BreakFinder;
pub use self::breaks::PrefixBreak;
use self::charge::charge_call;
use self::entries::Entries;
use self::prompt::{BillingBlock, Prompt, PromptReader};
use self::schedule::schedule_calls;
use crate::{Bill, BillItem, Lane, Usage, WireLog};

/// Both vendors have this minimum for most of their models.
const USUAL_MIN_TOKENS: u64 = 1024;

/// This is what a provider's cache would have made of one wire log.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheSimulation {
    /// These are the model calls whose tokens are known, in the order of the log.
    pub calls: Vec<SimulatedCall>,
    /// These requests did not resend their conversation's prefix. They are in the order of the log.
    pub breaks: Vec<PrefixBreak>,
}

/// This is one model call, with the bill that a provider would have written for it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SimulatedCall {
    /// This is the call's index in the log.
    pub index: usize,
    /// The call belongs to this conversation.
    pub lane: Lane,
    /// The bill has the tokens that the log has, with the input divided by what the cache did.
    pub bill: Bill,
}

impl CacheSimulation {
    /// Returns the tokens of all the calls together.
    pub fn usage(&self) -> Usage {
        self.calls.iter().map(|call| call.bill.usage()).sum()
    }
}

/// Plays the calls of `log` against a cache that starts empty.
///
/// `min_tokens` returns the length of the shortest prefix that a model caches, if that is known.
/// The result depends neither on how fast the trial ran, nor on which of two parallel calls came
/// first.
pub fn simulate_cache(log: &WireLog, min_tokens: impl Fn(&str) -> Option<u64>) -> CacheSimulation {
    let mut reader = PromptReader::new(log, BillingBlock::Stripped);
    let mut entries = Entries::default();
    let mut finder = BreakFinder::new(log);
    let mut calls = Vec::new();

    for call in schedule_calls(log) {
        let prompt = reader.read(&call);
        entries.set_time(call.time);
        let minimum = min_tokens(prompt.model).unwrap_or(USUAL_MIN_TOKENS);
        let item = charge_call(&prompt, call.usage, minimum, &mut entries);

        let bill = add_requested_options(item, &prompt).into();
        calls.push(SimulatedCall { index: call.index, lane: call.lane, bill });
        finder.add_request(&call, prompt);
    }
    calls.sort_by_key(|call| call.index);
    CacheSimulation { calls, breaks: finder.finish() }
}

/// Returns the breaks that a provider sees if it keeps the billing block at the start of the
/// system prompt. Anthropic's own API strips that block, and so does [`simulate_cache`].
pub fn find_breaks_with_billing_block(log: &WireLog) -> Vec<PrefixBreak> {
    let mut reader = PromptReader::new(log, BillingBlock::Kept);
    let mut finder = BreakFinder::new(log);
    for call in schedule_calls(log) {
        finder.add_request(&call, reader.read(&call));
    }
    finder.finish()
}

/// Adds the model, and the options of the request that change its price.
fn add_requested_options(item: BillItem, prompt: &Prompt) -> BillItem {
    let read_option = |name| prompt.read_setting(name).as_str();
    let tier = read_option("service_tier").filter(|tier| !matches!(*tier, "auto" | "default"));
    BillItem {
        model: Some(prompt.model.to_owned()),
        is_fast: read_option("speed") == Some("fast"),
        is_us_only: read_option("inference_geo") == Some("us"),
        service_tier: tier.map(String::from),
        ..item
    }
}
