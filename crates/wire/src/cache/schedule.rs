//! This module gives the calls of a log an order and times that are the same on any machine.
//!
//! A scripted model answers at once, so the time that a turn takes shows only the machine's load.
//! The cache's clock therefore stands still during a turn, and moves on between two turns.

use jiff::SignedDuration;

use crate::{Call, Lane, ModelProtocol, Usage, WireLog};

/// This is a model call whose tokens are known.
pub(super) struct ScheduledCall {
    /// This is the call's index in the log.
    pub(super) index: usize,
    pub(super) lane: Lane,
    pub(super) protocol: ModelProtocol,
    pub(super) usage: Usage,
    /// The conversation had been idle for this long in all when the call started.
    pub(super) time: SignedDuration,
}

/// Returns the calls in the order in which the cache sees them.
///
/// Lanes race with each other, so within a turn they are taken one after another. Side calls also
/// race among themselves, and are taken from the shortest to the longest.
pub(super) fn schedule_calls(log: &WireLog) -> Vec<ScheduledCall> {
    let mut scheduled = Vec::new();
    let mut time = SignedDuration::ZERO;
    let mut previous_start = None;
    let mut last_main_call = None;

    for (index, call) in log.calls().iter().enumerate() {
        let (Some(lane), Some(protocol)) = (call.lane, call.model_protocol()) else { continue };
        if let Some(earlier) = previous_start.replace(call.started_at) {
            // The seconds are left out, because a resumed harness takes some of them to start.
            let minutes = call.started_at.duration_since(earlier).as_mins();
            if minutes > 0 && last_main_call.is_some_and(ends_turn) {
                time = time.saturating_add(SignedDuration::from_mins(minutes));
            }
        }
        if lane == Lane::Main {
            last_main_call = Some(call);
        }
        if let Some(usage) = call.spend.and_then(|spend| spend.known()) {
            scheduled.push(ScheduledCall { index, lane, protocol, usage, time });
        }
    }

    scheduled.sort_by_key(|call| {
        let side_call_length = (call.lane == Lane::Side).then(|| call.usage.input());
        (call.time, call.lane, side_call_length)
    });
    scheduled
}

fn ends_turn(call: &Call) -> bool {
    call.reply().is_some_and(|reply| !reply.has_tool_calls())
}
