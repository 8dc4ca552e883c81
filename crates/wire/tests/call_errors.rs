//! These tests check whose fault an error is, in every place where a provider can report it.

use std::collections::BTreeMap;

use canarygrid_wire::ErrorCause::{Key, Provider, Request};
use canarygrid_wire::{Call, CallError, CallFault, ErrorCause, Lane};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const INVALID: &str = "invalid_request_error";

/// Each row has an error's status, its name, its message and its cause.
#[rustfmt::skip]
const ERRORS: [(u16, &str, &str, ErrorCause); 24] = [
    (400, INVALID, "You have reached your specified API usage limits.", Provider),
    (400, INVALID, "Your credit balance is too low to access the API.", Provider),
    (400, INVALID, "This organization has been disabled.", Provider),
    (400, INVALID, "Output blocked by content filtering policy", Provider),
    (400, INVALID, "Something that nobody has seen before", Provider),
    (400, "budget_exceeded", "Budget has been exceeded! Current cost: 10.1", Provider),
    (400, "billing_hard_limit_reached", "Billing hard limit has been reached", Provider),
    (400, "unsupported_value", "Your organization must be verified to stream", Provider),
    (400, "model_not_found", "The requested model does not exist.", Provider),
    (403, "permission_error", "Your input was flagged by moderation", Provider),
    (404, "not_found_error", "model: claude-none", Provider),
    (413, "rate_limit_exceeded", "Request too large for tokens per minute", Provider),
    (429, "insufficient_quota", "You exceeded your current quota", Provider),
    (500, "server_error", "The model produced a malformed tool_call", Provider),
    (529, "overloaded_error", "Overloaded", Provider),
    (400, INVALID, "prompt is too long: 210000 tokens > 200000 maximum", Request),
    (400, "context_length_exceeded", "Your input does not fit.", Request),
    (500, "server_error", "the request exceeds the available context size", Request),
    (413, "request_too_large", "Request exceeds the allowed number of bytes.", Request),
    (400, INVALID, "messages.2: `tool_use` ids were found without `tool_result` blocks", Request),
    (400, INVALID, "No tool output found for function call call_1.", Request),
    (401, "authentication_error", "invalid x-api-key", Key),
    (401, "invalid_api_key", "Incorrect API key provided: sk-***", Key),
    (403, "permission_error", "This key may not use that resource.", Key),
];

/// Returns a stream that begins well, and ends with `event`.
fn stream_ending_with(event: Value) -> String {
    format!("data: {{\"type\":\"ping\"}}\n\ndata: {event}\n\n")
}

/// Returns the bodies in which providers report one error.
fn write_in_every_form(name: &str, message: &str) -> Vec<String> {
    let typed = json!({"type": name, "message": message});
    let coded = json!({"code": name, "message": message});
    vec![
        json!({"type": "error", "error": typed}).to_string(),
        json!([{"error": coded}]).to_string(),
        json!({"object": "error", "type": name, "message": message}).to_string(),
        json!({"object": "response", "status": "failed", "error": coded, "output": []}).to_string(),
        stream_ending_with(json!({"type": "error", "error": typed})),
        stream_ending_with(json!({"type": "error", "code": name, "message": message})),
        stream_ending_with(json!({"type": "response.failed", "response": {"error": coded}})),
        stream_ending_with(json!({"error": coded, "choices": [{"finish_reason": "error"}]})),
        stream_ending_with(json!({"choices": [{"finish_reason": "error", "error": coded}]})),
    ]
}

#[test]
fn an_error_has_one_cause_in_every_form_and_keeps_its_words() {
    for (status, name, message, cause) in ERRORS {
        for body in write_in_every_form(name, message) {
            for status in [status, 200] {
                let error = CallError::find_in_response(status, &body).unwrap();
                assert_eq!(error.cause, cause, "{status} {body}");
                assert!(error.to_string().contains(message), "{error}");
            }
        }
    }
}

#[test]
fn an_error_in_an_unusual_form_is_read() {
    for (status, body, cause, words) in [
        (502, "<h1>Bad\n Gateway</h1>", Provider, "answered 502: <h1>Bad Gateway</h1>"),
        (413, "", Request, "answered 413: no reason is given"),
        (422, r#"{"detail": [{"loc": ["body"]}]}"#, Request, "loc"),
        (400, r#"{"error": {"message": "No.", "param": "temperature"}}"#, Request, "No."),
        (400, r#"{"error": {"message": "No.", "param": "model"}}"#, Provider, "No."),
        (200, r#"{"error": {"code": 401, "message": "No auth"}}"#, Key, "No auth"),
        (200, r#"{"error": "the model is loading"}"#, Provider, "the model is loading"),
        (200, r#"{"message": "Input is too long."}"#, Request, "Input is too long."),
        (200, r#"data: {"choices": [{"finish_reason": "error"}]}"#, Provider, "finish_reason"),
        (200, r#"data: {"type": "response.failed"}"#, Provider, "the response failed"),
    ] {
        let error = CallError::find_in_response(status, body).unwrap();
        assert_eq!(error.cause, cause, "{body}");
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_reply_that_only_looks_like_an_error_is_none() {
    for body in [
        json!({"object": "response", "status": "completed", "error": null, "output": []}),
        json!({"choices": [{"finish_reason": "length"}], "error": {"code": 0, "message": ""}}),
        json!({"code": 0, "message": "Success", "choices": [{"finish_reason": "stop"}]}),
        json!({"type": "message", "content": [{"type": "text", "text": "{\"error\": \"quota\"}"}]}),
    ] {
        assert_eq!(CallError::find_in_response(200, &body.to_string()), None, "{body}");
    }
}

fn call(lane: Lane, status: u16, response: &str) -> Call {
    Call {
        method: "POST".to_owned(),
        target: "/v1/messages".to_owned(),
        headers: BTreeMap::new(),
        lane: Some(lane),
        started_at: Default::default(),
        ended_at: Default::default(),
        status: Some(status),
        response: response.to_owned(),
        fault: None,
        spend: None,
    }
}

fn answered() -> Call {
    call(Lane::Main, 200, "")
}

fn cause_at_end_of(calls: &[Call]) -> Option<ErrorCause> {
    CallError::find_at_end_of(calls).map(|error| error.cause)
}

#[test]
fn an_error_counts_only_if_no_later_call_was_answered() {
    let overloaded = call(Lane::Main, 529, "Overloaded");

    assert_eq!(cause_at_end_of(&[overloaded.clone(), answered()]), None);
    assert_eq!(cause_at_end_of(&[answered(), overloaded]), Some(Provider));
}

#[test]
fn a_failed_side_call_counts_only_if_it_is_the_only_kind_of_call() {
    let side_call = call(Lane::Side, 401, "this key may not use the small model");

    assert_eq!(cause_at_end_of(&[answered(), side_call.clone()]), None);
    assert_eq!(cause_at_end_of(&[side_call]), Some(Key));
}

#[test]
fn an_abandoned_call_hides_neither_its_own_error_nor_the_one_before_it() {
    let reset = Call { fault: Some(CallFault::Provider("reset".to_owned())), ..answered() };
    let abandoned = Call { fault: Some(CallFault::Abandoned), ..answered() };
    let response = stream_ending_with(json!({"error": "prompt is too long"}));
    let abandoned_at_error = Call { response, ..abandoned.clone() };

    assert_eq!(CallError::find_at_end_of(&[reset, abandoned]).unwrap().to_string(), "reset");
    assert_eq!(cause_at_end_of(&[answered(), abandoned_at_error]), Some(Request));
}

#[test]
fn a_forbidden_call_is_no_sign_of_a_wrong_key_once_the_key_has_worked() {
    let forbidden = call(Lane::Main, 403, "Forbidden");

    assert_eq!(cause_at_end_of(&[answered(), forbidden.clone()]), Some(Provider));
    assert_eq!(cause_at_end_of(&[forbidden]), Some(Key));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_refusal_is_an_error_with_a_description_of_one_line(status in 300..600_u16, body: String) {
        let error = CallError::find_in_response(status, &body).unwrap();
        prop_assert!(!error.to_string().contains('\n'));
    }
}
