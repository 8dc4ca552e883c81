//! This module finds the requests that do not resend the prefix of their conversation.
//!
//! Some changes are part of any conversation, and are no breaks: a cache mark moves on, a summary
//! replaces the messages, a subagent starts afresh, or the provider drops the thinking of a turn
//! that has ended. Side calls and summaries are not conversations, so they have no breaks either.

use std::collections::HashMap;

use serde::Serialize;

use super::block::BlockKind;
use super::breakpoints::list_breakpoints;
use super::prompt::{PlacedBlock, Prompt};
use super::schedule::ScheduledCall;
use crate::estimate::estimate_tokens;
use crate::{Lane, WireLog};

/// An excerpt starts this many bytes ahead of the first difference.
const EXCERPT_LEAD_BYTES: usize = 30;
const EXCERPT_BYTES: usize = 90;

/// A break is a request that changes what the one before it, in its lane, had asked to be cached.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PrefixBreak {
    /// This is the call's index in the log.
    pub call: usize,
    /// The call belongs to this conversation.
    pub lane: Lane,
    /// This is the request's number among the billed ones of its lane. They are counted from 1.
    pub request: usize,
    /// This is the first place that differs, such as `messages[0].content[2]` or `model`.
    pub place: String,
    /// This quotes the earlier request there. It is empty if that had nothing there.
    pub before: String,
    /// This quotes the request there. It is empty if it has nothing there.
    pub after: String,
    /// The earlier prefix has about this many tokens from that place on.
    pub lost_tokens: u64,
}

/// A finder compares each request that it is given with the previous one of the same lane.
pub(super) struct BreakFinder<'a> {
    /// These are the indexes of the log's compactions, in order.
    compactions: Vec<usize>,
    /// This has the index of each lane's final call, after which its prompt need not be kept.
    final_calls: HashMap<Lane, usize>,
    last_requests: HashMap<Lane, LastRequest<'a>>,
    breaks: Vec<PrefixBreak>,
}

struct LastRequest<'a> {
    index: usize,
    number: usize,
    prompt: Prompt<'a>,
}

impl<'a> BreakFinder<'a> {
    pub(super) fn new(log: &WireLog) -> Self {
        let calls = log.calls().iter().enumerate();
        let lanes = calls.clone().filter_map(|(index, call)| Some((call.lane?, index)));
        let compactions = calls.filter(|(_, call)| call.lane == Some(Lane::Compaction));
        Self {
            compactions: compactions.map(|(index, _)| index).collect(),
            final_calls: lanes.collect(),
            last_requests: HashMap::new(),
            breaks: Vec::new(),
        }
    }

    pub(super) fn add_request(&mut self, call: &ScheduledCall, prompt: Prompt<'a>) {
        if matches!(call.lane, Lane::Side | Lane::Compaction) {
            return;
        }
        let last = self.last_requests.get(&call.lane);
        let number = last.map_or(1, |last| last.number + 1);
        let found = last.and_then(|last| self.find_break(last, call, &prompt));
        self.breaks.extend(found);
        if self.final_calls.get(&call.lane) == Some(&call.index) {
            self.last_requests.remove(&call.lane);
        } else {
            self.last_requests.insert(call.lane, LastRequest { index: call.index, number, prompt });
        }
    }

    /// Returns the breaks in the order of the log.
    pub(super) fn finish(mut self) -> Vec<PrefixBreak> {
        self.breaks.sort_by_key(|found| found.call);
        self.breaks
    }

    fn find_break(
        &self,
        last: &LastRequest,
        call: &ScheduledCall,
        prompt: &Prompt,
    ) -> Option<PrefixBreak> {
        let prefix = select_cached_prefix(&last.prompt);
        let mut pairs = prefix.iter().zip(&prompt.blocks);
        let (old, new) = pairs.find(|(old, new)| old.block.digest() != new.block.digest())?;

        // If the two are in different sections, the earlier section has gained or lost a block.
        let changed = if old.section < new.section { old } else { new };
        let is_expected = (call.lane != Lane::Main && is_opening(prompt))
            || (old.block.kind == BlockKind::Thinking && prompt.strips_thinking_by_default)
            || (is_conversation(changed) && self.has_compaction_between(last.index, call.index))
            || changed.field == "previous_response_id"
            || (is_conversation(changed) && !prompt.read_setting("conversation").is_null());
        if is_expected {
            return None;
        }

        let [before, after] = [old, new].map(|placed| {
            if placed.section == changed.section { placed.block.text.as_str() } else { "" }
        });
        let shared_bytes = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
        Some(PrefixBreak {
            call: call.index,
            lane: call.lane,
            request: last.number + 1,
            place: changed.describe_place(),
            before: quote_around(before, shared_bytes),
            after: quote_around(after, shared_bytes),
            lost_tokens: estimate_tokens(prefix.last()?.prefix_bytes() - old.bytes_before),
        })
    }

    fn has_compaction_between(&self, earlier_call: usize, later_call: usize) -> bool {
        let count_before = |call| self.compactions.partition_point(|&index| index < call);
        count_before(earlier_call) < count_before(later_call)
    }
}

/// Returns the blocks up to the last breakpoint, or all of them if there is none. A harness is free
/// to change what follows that breakpoint.
fn select_cached_prefix<'a>(prompt: &'a Prompt) -> &'a [PlacedBlock] {
    match list_breakpoints(prompt).last() {
        Some(breakpoint) => &prompt.blocks[..=breakpoint.block_index],
        None => &prompt.blocks,
    }
}

/// Returns true if the model has not yet said anything. Subagents with one prompt share a lane.
fn is_opening(prompt: &Prompt) -> bool {
    let mut kinds = prompt.blocks.iter().map(|placed| placed.block.kind);
    !kinds.any(|kind| matches!(kind, BlockKind::Answer | BlockKind::ToolCall))
}

fn is_conversation(placed: &PlacedBlock) -> bool {
    matches!(placed.field, "messages" | "input")
}

fn quote_around(text: &str, offset: usize) -> String {
    let start = text.floor_char_boundary(offset.saturating_sub(EXCERPT_LEAD_BYTES));
    let end = text.floor_char_boundary(start + EXCERPT_BYTES);
    let ellipsis = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(start > 0), &text[start..end], ellipsis(end < text.len()))
}
