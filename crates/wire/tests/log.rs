//! These tests check that a wire log is stored compactly and can be read back.
#![cfg(test)]

use canarygrid_wire::{Call, Lane, Spend, Usage, UsageSource, WireLog};
use serde_json::{Value, json};

fn build_call() -> Call {
    Call {
        method: "POST".into(),
        target: "/v1/messages?beta=true".into(),
        headers: Default::default(),
        lane: Some(Lane::Main),
        started_at: Default::default(),
        ended_at: Default::default(),
        status: Some(200),
        response: String::new(),
        fault: None,
        spend: None,
    }
}

/// Builds a request body whose last message has a cache marker, as real harnesses send it.
fn build_body(message_count: usize) -> Value {
    let mut messages: Vec<Value> = (0..message_count)
        .map(|number| json!({"role": "user", "content": format!("{number:0200}")}))
        .collect();
    messages[message_count - 1]["cache_control"] = json!({"type": "ephemeral"});
    json!({"model": "m", "tools": [], "messages": messages})
}

/// Returns the stored log of a conversation that gains one message with each call.
fn store_conversation(call_count: usize) -> String {
    let mut log = WireLog::default();
    for message_count in 1..=call_count {
        log.push(build_call(), &build_body(message_count));
    }
    log.to_jsonl()
}

#[test]
fn a_stored_log_returns_every_body() {
    let log = WireLog::from_jsonl(&store_conversation(12)).unwrap();
    for index in 0..12 {
        assert_eq!(log.body(index), Some(build_body(index + 1)));
    }
}

#[test]
fn a_log_grows_in_proportion_to_the_conversation() {
    let size = store_conversation(100).len() as f64;
    let size_of_twice_as_many_calls = store_conversation(200).len() as f64;
    assert!(size_of_twice_as_many_calls < 2.1 * size);
}

#[test]
fn a_reference_to_a_missing_link_is_an_error_that_names_the_line() {
    let text = [r#"{"format":1}"#, r#"{"value":1}"#, r#"{"link":[0,0]}"#].join("\n");
    let error = WireLog::from_jsonl(&text).unwrap_err();
    assert_eq!(error.to_string(), "line 3: refers to a line that is missing");
}

#[test]
fn one_unknown_spend_makes_the_total_unknown() {
    let usage = Usage { output: 5, ..Usage::default() };
    let known = Spend { usage, source: UsageSource::Wire };
    assert_eq!((known + Spend::UNKNOWN).known(), None);
}

#[test]
fn a_log_that_is_too_large_for_memory_is_stored_and_read_back_whole() {
    let bodies = ["a", "b", "c"].map(|letter| json!({"input": [letter.repeat(5 << 20)]}));
    let mut log = WireLog::default();
    for body in &bodies {
        log.push(build_call(), body);
    }

    let mut stored = Vec::new();
    log.write(&mut stored).unwrap();
    let read = WireLog::read(stored.as_slice()).unwrap();

    assert!((0..3).all(|index| read.body(index).as_ref() == Some(&bodies[index])));
}
