//! This module finds out, once an agent has ended, whether its provider had failed it.
//!
//! An agent can end while a call is in flight. Only the rest of that call shows whether the
//! provider was about to answer or had stopped answering, so this module waits for it.

use canarygrid_wire::{Call, CallError, CallFault};

use crate::context::GatewayContext;

/// Ends the agent's connections, and returns the error that ended its conversation, if one did.
pub(crate) async fn find_final_error(
    context: &GatewayContext,
    agent_timed_out: bool,
) -> Option<CallError> {
    if let Some(refusal) = context.key_refusal.get() {
        return Some(refusal.clone());
    }

    let recorder = &context.recorder;
    let open_calls = recorder.list_open_calls();
    let awaited =
        recorder.inspect_calls(|calls| choose_awaited(calls, open_calls, agent_timed_out));
    context.tasks.close();
    recorder.wait_until_finished(&awaited).await;

    recorder.inspect_calls(|calls| {
        CallError::find_at_end_of(calls).or_else(|| {
            let mut awaited_calls = awaited.iter().filter_map(|&index| calls.get(index));
            let broken =
                awaited_calls.find(|call| matches!(call.fault, Some(CallFault::Provider(_))));
            CallError::find_in_call(broken?)
        })
    })
}

/// Returns those of `open_calls` that the agent may have been waiting for when it ended.
fn choose_awaited(calls: &[Call], mut open_calls: Vec<usize>, agent_timed_out: bool) -> Vec<usize> {
    if agent_timed_out {
        // A call in any lane can have cost the agent its time, even one that it has given up on.
        open_calls.retain(|&index| calls.get(index).is_some_and(|call| call.lane.is_some()));
    } else {
        let last_call = Call::find_last_of_conversation(calls, |_call| true);
        open_calls.retain(|&index| Some(index) == last_call);
    }
    open_calls
}
