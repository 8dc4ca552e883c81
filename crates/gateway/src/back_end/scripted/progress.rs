//! This module holds what a script cannot learn from the conversation in a request.

use std::collections::{BTreeMap, BTreeSet};

use canarygrid_scenarios::Definition;
use canarygrid_wire::Request;

use super::call_id::Place;
use super::dialect::PlayedReply;
use super::turns::TurnTracker;

/// The main conversation has this number in a [`Place`].
pub(super) const MAIN_CONVERSATION: usize = 0;

/// This says how far each conversation of a script has come.
pub(super) struct ScriptProgress {
    turns: TurnTracker,
    conversations: BTreeMap<usize, ConversationProgress>,
    pub(super) has_compacted: bool,
    pub(super) skipped_steps: BTreeSet<Place>,
}

#[derive(Default)]
struct ConversationProgress {
    /// This counts the calls, including those that were sent again.
    call_count: usize,
    /// This follows the last step whose reply has reached the harness.
    delivered: Place,
    /// A compaction erases the earlier tool calls, so the script then continues from here.
    compacted: Place,
}

impl ScriptProgress {
    pub(super) fn new(definition: &Definition) -> Self {
        Self {
            turns: TurnTracker::new(definition),
            conversations: BTreeMap::new(),
            has_compacted: false,
            skipped_steps: BTreeSet::new(),
        }
    }

    /// Counts a call. Returns its index in its conversation, and the earliest place to play from.
    pub(super) fn begin_call(&mut self, conversation: usize, request: &Request) -> (usize, Place) {
        let turn = if conversation == MAIN_CONVERSATION { self.turns.follow(request) } else { 0 };
        let progress = self.conversations.entry(conversation).or_default();
        progress.call_count += 1;

        let turn_start = Place { conversation, turn, ..Place::default() };
        (progress.call_count - 1, turn_start.max(progress.compacted))
    }

    /// Notes which steps a reply skips. A step that was skipped before may since have been played.
    pub(super) fn note_skipped_steps(&mut self, start: Place, played: &PlayedReply) {
        self.skipped_steps
            .retain(|place| !place.shares_turn_with(start) || place.step < played.first_step);
        self.skipped_steps.extend(&played.skipped_steps);
    }

    /// Notes that the harness has been sent all of the reply to `request`.
    pub(super) fn note_delivery(&mut self, start: Place, played: &PlayedReply, request: &Request) {
        let progress = self.conversations.entry(start.conversation).or_default();
        progress.delivered = Place { step: played.next_step, ..start };
        if played.ends_turn && start.conversation == MAIN_CONVERSATION {
            self.turns.end_turn(request);
        }
    }

    /// Notes a request for a summary. It does not show whose conversation it is, so all are marked.
    pub(super) fn note_compaction(&mut self, request: &Request) {
        // A harness may compact a new prompt away before the main conversation has seen it.
        self.turns.follow(request);
        self.has_compacted = true;
        for progress in self.conversations.values_mut() {
            progress.compacted = progress.delivered;
        }
    }
}
