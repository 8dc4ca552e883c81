//! This module decides from a trial's recorded model calls whether the provider let the agent down.
//!
//! Harnesses exit with code 0 after a provider's error, so their exit code says nothing. What
//! counts is whether the last call of the conversation was answered.

use canarygrid_wire::{Call, CallFault, Lane};
use serde_json::Value;

use crate::log_tail::last_lines;

/// With these HTTP statuses a provider says that something is wrong with the request itself.
const BAD_REQUEST_STATUSES: [u16; 3] = [400, 413, 422];

/// Returns a description of the provider's error, if the conversation ended with one.
pub(super) fn find_provider_outage(calls: &[Call]) -> Option<String> {
    let last_call = find_last_model_call(calls)?;
    if let Some(CallFault::Provider(cause)) = &last_call.fault {
        return Some(cause.clone());
    }
    if last_call.succeeded() {
        return None;
    }
    let status = last_call.status?;
    let message = read_error_message(&last_call.response);

    // If earlier requests worked and this one is refused, say for its length, the harness caused
    // that. But one vendor reports an account with no credit with the same status.
    let worked_earlier = calls.iter().any(|call| call.lane == last_call.lane && call.succeeded());
    let is_bad_request =
        BAD_REQUEST_STATUSES.contains(&status) && !message.contains("credit balance");
    if is_bad_request && worked_earlier {
        return None;
    }
    Some(format!("the provider answered {status}: {message}"))
}

/// Returns the last model call that the harness did not abandon. A side call, such as one that asks
/// for a title, counts only if there is no other.
fn find_last_model_call(calls: &[Call]) -> Option<&Call> {
    let mut model_calls =
        calls.iter().filter(|call| call.lane.is_some() && call.fault != Some(CallFault::Abandoned));
    let last_in_conversation = model_calls.clone().rfind(|call| call.lane != Some(Lane::Side));
    last_in_conversation.or_else(|| model_calls.next_back())
}

fn read_error_message(response: &str) -> String {
    let body: Value = serde_json::from_str(response).unwrap_or_default();
    match body["error"]["message"].as_str() {
        Some(message) => message.to_owned(),
        None => last_lines(response.as_bytes(), 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trial::test_support::model_call;

    fn answered() -> Call {
        model_call(Lane::Main, 200, "")
    }

    #[test]
    fn an_error_counts_only_if_no_later_call_was_answered() {
        let error = model_call(Lane::Main, 529, r#"{"error": {"message": "Overloaded"}}"#);

        assert_eq!(find_provider_outage(&[error.clone(), answered()]), None);
        assert_eq!(
            find_provider_outage(&[answered(), error]).as_deref(),
            Some("the provider answered 529: Overloaded")
        );
    }

    #[test]
    fn a_failed_side_call_counts_only_if_it_is_the_only_kind_of_call() {
        let side_call = model_call(Lane::Side, 500, "down");

        assert_eq!(find_provider_outage(&[answered(), side_call.clone()]), None);
        assert!(find_provider_outage(&[side_call]).is_some());
    }

    #[test]
    fn an_abandoned_call_does_not_hide_the_error_before_it() {
        let mut broken = answered();
        broken.fault = Some(CallFault::Provider("connection reset".to_owned()));
        let mut abandoned = answered();
        abandoned.fault = Some(CallFault::Abandoned);

        assert_eq!(find_provider_outage(&[broken, abandoned]).as_deref(), Some("connection reset"));
    }

    #[test]
    fn a_bad_request_is_blamed_on_the_harness_only_after_a_request_that_worked() {
        let too_long = model_call(Lane::Main, 400, "the prompt is too long");

        assert_eq!(find_provider_outage(&[answered(), too_long.clone()]), None);
        assert!(find_provider_outage(&[too_long]).is_some());
    }

    #[test]
    fn an_account_with_no_credit_is_never_blamed_on_the_harness() {
        let no_credit = model_call(Lane::Main, 400, "the credit balance is too low");

        assert!(find_provider_outage(&[answered(), no_credit]).is_some());
    }
}
