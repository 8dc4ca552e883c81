//! These tests check how each protocol is recognized, and how it reads and writes replies.
#![cfg(test)]

use canarygrid_wire::{Endpoint, ModelProtocol, Part, Protocol, Reply, Request, ToolCall, Usage};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

#[test]
fn each_protocol_is_recognized_by_its_path() {
    for (target, protocol) in [
        ("/v1/messages?beta=true", Protocol::AnthropicMessages),
        ("/v1/chat/completions", Protocol::OpenaiChat),
        ("/v1/responses", Protocol::OpenaiResponses),
    ] {
        assert_eq!(Endpoint::of("POST", target), Some(Endpoint::Completion(protocol)));
        assert_eq!(Endpoint::of("GET", target), None);
    }
    assert_eq!(Endpoint::of("POST", "/v1/messages/batches"), None);
}

#[test]
fn a_protocol_is_displayed_as_users_write_it() {
    for &protocol in ModelProtocol::ALL {
        assert_eq!(json!(protocol), protocol.to_string());
    }
}

#[test]
fn cache_reads_count_as_input_for_both_vendors() {
    let anthropic_stream = r#"data: {"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":412000,"output_tokens":1}}}

data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":301}}

data: {"type":"message_stop"}"#;
    let openai_document = r#"{
        "choices": [{"message": {"content": "hi"}}],
        "usage": {
            "prompt_tokens": 412006,
            "completion_tokens": 301,
            "prompt_tokens_details": {"cached_tokens": 412000}
        }
    }"#;

    for (protocol, body) in [
        (ModelProtocol::AnthropicMessages, anthropic_stream),
        (ModelProtocol::OpenaiChat, openai_document),
    ] {
        let usage = protocol.read_reply(body).usage.unwrap();
        assert_eq!(usage.input(), 412_006, "{protocol}");
        assert_eq!(usage.cache_read, 412_000, "{protocol}");
        assert_eq!(usage.output, 301, "{protocol}");
    }
}

#[test]
fn a_stream_that_reports_no_usage_has_none() {
    let stream = r#"data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}"#;
    assert_eq!(ModelProtocol::OpenaiChat.read_reply(stream), Reply::saying("hi"));
}

#[test]
fn a_cut_stream_ends_with_its_first_content() {
    let request = Request { stream: true, ..Request::default() };
    for &protocol in ModelProtocol::ALL {
        let stream = protocol.write_cut_stream(&request, &Reply::saying("Hello."), 1);

        let first_content = stream.split_terminator("\n\n").find(|event| event.contains("Hello."));
        assert!(stream.trim_end().ends_with(first_content.unwrap()), "{stream}");
        assert!(!protocol.read_reply(&stream).complete, "{stream}");
    }
}

#[test]
fn a_written_stream_has_the_true_output_count_only_at_its_end() {
    let request = Request { stream: true, ..Request::default() };
    let usage = Usage { uncached_input: 70, output: 301, ..Usage::default() };
    let reply = Reply { usage: Some(usage), ..Reply::saying("Hello.") };
    let protocol = ModelProtocol::AnthropicMessages;

    let start = protocol.read_reply(&protocol.write_cut_stream(&request, &reply, 1));
    let whole = protocol.read_reply(&protocol.write_reply(&request, &reply, 1));

    assert_eq!(start.usage, Some(Usage { output: 1, ..usage }));
    assert_eq!(whole.usage, Some(usage));
}

#[test]
fn streamed_chat_calls_are_told_apart_without_their_index() {
    let piece = |id: &str, name: &str, arguments: &str| {
        let call = json!({"id": id, "function": {"name": name, "arguments": arguments}});
        format!("data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call]}}]}))
    };
    let stream = [
        piece("a", "read", r#"{"n":"#),
        piece("a", "read", "1}"),
        piece("b", "read", ""),
        piece("", "", r#"{"n":2}"#),
        piece("b", "read", r#"{"n":3}"#),
    ];

    let reply = ModelProtocol::OpenaiChat.read_reply(&stream.concat());

    let numbers: Vec<_> = reply.tool_calls().map(|call| call.arguments["n"].clone()).collect();
    assert_eq!(numbers, [1, 2, 3]);
}

prop_compose! {
    /// Generates a complete reply with some text, up to three tool calls and its usage.
    fn any_reply()(
        text in ".+",
        tool_calls in prop::collection::vec(("[a-z]{1,8}", ".*"), 0..4),
        counts in any::<[u32; 4]>(),
    ) -> Reply {
        let mut parts = vec![Part::Text(text)];
        for (index, (name, argument)) in tool_calls.into_iter().enumerate() {
            let id = format!("call_{index}");
            parts.push(Part::ToolCall(ToolCall { id, name, arguments: json!({"x": argument}) }));
        }

        let [uncached_input, cache_read, cache_write, output] = counts.map(u64::from);
        let usage = Usage { uncached_input, cache_read, cache_write, output };
        Reply { parts, usage: Some(usage), complete: true }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_written_reply_reads_back_unchanged(reply in any_reply(), stream: bool) {
        let request = Request { stream, wants_usage: true, ..Request::default() };
        for &protocol in ModelProtocol::ALL {
            let mut reply = reply.clone();
            if let (ModelProtocol::Gemini, Some(usage)) = (protocol, &mut reply.usage) {
                // This protocol has no count of the cache's writes.
                usage.cache_write = 0;
            }
            let body = protocol.write_reply(&request, &reply, 1);
            prop_assert_eq!(&protocol.read_reply(&body), &reply);
        }
    }

    #[test]
    fn a_stream_cut_in_its_first_half_is_incomplete(reply in any_reply(), share in 0.0..0.5) {
        let request = Request { stream: true, ..Request::default() };
        for &protocol in ModelProtocol::ALL {
            let stream = protocol.write_reply(&request, &reply, 1);
            let length = stream.floor_char_boundary((stream.len() as f64 * share) as usize);
            prop_assert!(!protocol.read_reply(&stream[..length]).complete);
        }
    }
}
