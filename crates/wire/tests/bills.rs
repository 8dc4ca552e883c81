//! These tests check what is billed for each kind of reply that providers send.
#![cfg(test)]

use canarygrid_wire::ModelProtocol::{AnthropicMessages, OpenaiChat, OpenaiResponses};
use canarygrid_wire::{Bill, ModelProtocol, Usage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn read_bill(protocol: ModelProtocol, body: &str) -> Option<Bill> {
    protocol.read_summary(body).bill
}

fn write_stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

/// Returns the uncached input, the cache reads, the cache writes and the output.
fn list_counts(usage: Usage) -> [u64; 4] {
    [usage.uncached_input, usage.cache_read, usage.cache_write, usage.output]
}

#[test]
fn a_messages_stream_is_billed_for_each_iteration_with_the_options_from_both_its_ends() {
    let start = json!({
        "input_tokens": 30,
        "cache_creation_input_tokens": 500,
        "cache_creation": {"ephemeral_1h_input_tokens": 400},
        "output_tokens": 1,
        "speed": "fast",
        "inference_geo": "us",
    });
    let end = json!({
        "input_tokens": 0,
        "output_tokens": 9,
        "server_tool_use": {"web_search_requests": 2},
        "iterations": [
            {"type": "compaction", "input_tokens": 7000, "output_tokens": 70},
            {"type": "advisor_message", "model": "large", "input_tokens": 800, "output_tokens": 8},
            {"type": "message", "input_tokens": 30, "cache_creation_input_tokens": 500, "output_tokens": 9},
        ],
    });
    let stream = write_stream(&[
        json!({"type": "message_start", "message": {"model": "small", "usage": start}}),
        json!({"type": "message_delta", "usage": end}),
    ]);

    let bill = read_bill(AnthropicMessages, &stream).unwrap();

    let items: Vec<_> = bill
        .items
        .iter()
        .map(|item| (item.model.as_deref().unwrap(), item.usage.input(), item.is_fast))
        .collect();
    assert_eq!(items, [("small", 530, true), ("small", 7000, true), ("large", 800, false)]);
    assert_eq!(bill.usage().output, 87);
    assert_eq!((bill.items[0].cache_write_1h, bill.items[0].web_searches), (400, 2));
    assert!(bill.items.iter().all(|item| item.is_us_only));
}

#[test]
fn the_top_level_counts_stand_when_no_iteration_repeats_them() {
    let compaction = json!({"type": "compaction", "input_tokens": 900, "output_tokens": 90});
    let usage = json!({"input_tokens": 10, "output_tokens": 1, "iterations": [compaction]});

    let bill = Bill::from_anthropic_usage(&usage).unwrap();

    assert_eq!(list_counts(bill.usage()), [910, 0, 0, 91]);
}

#[test]
fn each_spelling_of_openais_counts_is_read() {
    let details = json!({"cached_tokens": 60, "cache_write_tokens": 30});
    for (extra, expected) in [
        (json!({"prompt_tokens_details": details}), [10, 60, 30, 5]),
        (json!({"input_tokens_details": details}), [10, 60, 30, 5]),
        (json!({"prompt_cache_hit_tokens": 64}), [36, 64, 0, 5]),
        (json!({"total_tokens": 405}), [100, 0, 0, 305]),
        (json!({"total_tokens": 505, "cache_read_input_tokens": 400}), [100, 400, 0, 5]),
    ] {
        let mut usage = extra;
        usage["prompt_tokens"] = json!(100);
        usage["completion_tokens"] = json!(5);

        let bill = Bill::from_openai_usage(&usage).unwrap();

        assert_eq!(list_counts(bill.usage()), expected, "{usage}");
    }
}

#[test]
fn a_response_is_billed_for_its_model_its_tier_and_its_searches() {
    let search = |action: &str| {
        let item = json!({"type": "web_search_call", "action": {"type": action}});
        json!({"type": "response.output_item.done", "item": item})
    };
    let response = json!({
        "model": "other",
        "service_tier": "priority",
        "usage": {"input_tokens": 10, "output_tokens": 1},
    });
    let end = json!({"type": "response.failed", "response": response});

    let stream = write_stream(&[search("search"), search("open_page"), search("search"), end]);

    let item = read_bill(OpenaiResponses, &stream).unwrap().items.remove(0);
    assert_eq!(item.model.as_deref(), Some("other"));
    assert_eq!(item.service_tier.as_deref(), Some("priority"));
    assert_eq!(item.web_searches, 2);
}

#[test]
fn a_reply_that_reports_no_input_has_no_bill() {
    let usage =
        json!({"input_tokens": 0, "prompt_tokens": 0, "output_tokens": 7, "total_tokens": 90});
    for protocol in [AnthropicMessages, OpenaiChat, OpenaiResponses] {
        assert_eq!(read_bill(protocol, &json!({"usage": usage}).to_string()), None, "{protocol}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_counts_give_a_consistent_bill_that_fits_any_usage(
        counts in prop::array::uniform6(prop_oneof![0..4u64, Just(u64::MAX), any::<u64>()]),
        output: u32,
    ) {
        let usage = json!({
            "input_tokens": counts[0],
            "output_tokens": counts[1],
            "cache_read_input_tokens": counts[2],
            "cache_creation_input_tokens": counts[3],
            "cache_creation": {"ephemeral_1h_input_tokens": counts[4]},
            "total_tokens": counts[5],
        });
        let bills = [Bill::from_anthropic_usage(&usage), Bill::from_openai_usage(&usage)];

        for bill in bills.into_iter().flatten() {
            prop_assert!(bill.items[0].cache_write_1h <= bill.usage().cache_write);
            let wanted = Usage { output: output.into(), ..bill.usage() };
            prop_assert_eq!(bill.fit_to(wanted).usage(), wanted);
        }
    }
}
