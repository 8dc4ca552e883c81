#![cfg(test)]

use canarygrid_wire::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn call() -> Call {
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

fn conversation(turns: usize) -> (WireLog, Vec<Value>) {
    let mut log = WireLog::default();
    let bodies: Vec<Value> = (1..=turns)
        .map(|turn| {
            let mut messages: Vec<Value> = (0..turn)
                .map(|n| json!({"role": "user", "content": format!("{n:0200}")}))
                .collect();
            messages[turn - 1]["cache_control"] = json!({"type": "ephemeral"});
            json!({"model": "m", "tools": [], "messages": messages})
        })
        .collect();
    for body in &bodies {
        log.push(call(), body);
    }
    (log, bodies)
}

#[test]
fn a_stored_log_gives_back_every_body() {
    let (log, bodies) = conversation(12);
    let reread = WireLog::from_jsonl(&log.to_jsonl()).unwrap();
    assert_eq!((0..12).map(|index| reread.body(index).unwrap()).collect::<Vec<_>>(), bodies);
}

#[test]
fn a_log_grows_in_step_with_the_conversation() {
    let size = |turns| conversation(turns).0.to_jsonl().len();
    assert!(size(200) * 10 < size(100) * 21);
}

#[test]
fn a_link_to_nothing_is_an_error_naming_the_line() {
    let error = WireLog::from_jsonl("{\"format\":1}\n{\"value\":1}\n{\"link\":[0,0]}").unwrap_err();
    assert_eq!(error.to_string(), "line 3: refers to a line that is missing");
}

#[test]
fn cache_reads_count_as_input_in_both_protocols() {
    let anthropic = r#"data: {"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":412000,"output_tokens":1}}}

data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":301}}

data: {"type":"message_stop"}"#;
    let openai = r#"{"choices":[{"message":{"content":"hi"}}],"usage":{"prompt_tokens":412006,"completion_tokens":301,"prompt_tokens_details":{"cached_tokens":412000}}}"#;
    for reply in
        [Protocol::AnthropicMessages.read_reply(anthropic), Protocol::OpenaiChat.read_reply(openai)]
    {
        let usage = reply.usage.unwrap();
        assert_eq!((usage.input(), usage.cache_read, usage.output), (412_006, 412_000, 301));
    }
}

#[test]
fn a_stream_with_no_usage_has_none() {
    let stream = r#"data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}"#;
    assert_eq!(Protocol::OpenaiChat.read_reply(stream), Reply::saying("hi"));
}

#[test]
fn one_unknown_term_makes_a_total_unknown() {
    let known = Spend { usage: Usage { output: 5, ..Usage::default() }, source: Source::Wire };
    assert_eq!((known + Spend::UNKNOWN).known(), None);
}

fn replies() -> impl Strategy<Value = Reply> {
    (".+", prop::collection::vec(("[a-z]{1,8}", ".*"), 0..4), any::<[u32; 3]>()).prop_map(
        |(text, calls, counts)| {
            let calls = calls.into_iter().enumerate().map(|(index, (name, argument))| {
                Part::ToolCall(ToolCall {
                    id: format!("call_{index}"),
                    name,
                    arguments: json!({"x": argument}),
                })
            });
            let [uncached_input, cache_read, output] = counts.map(u64::from);
            Reply {
                parts: [Part::Text(text)].into_iter().chain(calls).collect(),
                usage: Some(Usage { uncached_input, cache_read, cache_write: 0, output }),
                complete: true,
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_written_reply_reads_back(reply in replies(), stream: bool) {
        let request = Request { stream, wants_usage: true, ..Request::default() };
        for protocol in Protocol::ALL {
            prop_assert_eq!(&protocol.read_reply(&protocol.write_reply(&request, &reply, 1)), &reply);
        }
    }

    #[test]
    fn a_stream_cut_in_its_first_half_is_incomplete(reply in replies(), share in 0.0..0.5) {
        let request = Request { stream: true, ..Request::default() };
        for protocol in Protocol::ALL {
            let stream = protocol.write_reply(&request, &reply, 1);
            let cut = stream.floor_char_boundary((stream.len() as f64 * share) as usize);
            prop_assert!(!protocol.read_reply(&stream[..cut]).complete);
        }
    }
}
