//! This module finds the error that ended an agent's conversation with its model.
//!
//! Harnesses exit with code 0 after a provider's error, so their exit code says nothing. What
//! counts is whether the last call of the conversation was answered.

use super::{CallError, ErrorCause};
use crate::{Call, CallFault, Lane};

const FORBIDDEN: u16 = 403;

impl CallError {
    /// Returns the error of the conversation's last call, if it failed. `calls` are those of one
    /// attempt. An error that the harness recovered from does not count.
    pub fn find_at_end_of(calls: &[Call]) -> Option<Self> {
        let has_ended = |call: &Call| {
            call.fault != Some(CallFault::Abandoned) || Self::find_in_call(call).is_some()
        };
        let last_call = &calls[Call::find_last_of_conversation(calls, has_ended)?];
        let mut error = Self::find_in_call(last_call)?;

        // A firewall may forbid one request. The key cannot be the reason if it has worked before.
        let key_has_worked = calls.iter().any(|call| call.lane.is_some() && call.succeeded());
        if error.cause == ErrorCause::Key && last_call.status == Some(FORBIDDEN) && key_has_worked {
            error.cause = ErrorCause::Provider;
        }
        Some(error)
    }
}

impl Call {
    /// Returns the position of the last model call for which `counts` is true. A side call, such as
    /// one that asks for a title, is chosen only if there is no other.
    pub fn find_last_of_conversation(
        calls: &[Self],
        counts: impl Fn(&Self) -> bool,
    ) -> Option<usize> {
        let is_in_conversation = |call: &Self| call.lane.is_some_and(|lane| lane != Lane::Side);
        calls
            .iter()
            .rposition(|call| is_in_conversation(call) && counts(call))
            .or_else(|| calls.iter().rposition(|call| call.lane.is_some() && counts(call)))
    }
}
