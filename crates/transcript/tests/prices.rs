//! These tests price the replies in small made-up logs. Each expected number is worked out by hand
//! from the vendor's rates.

#![cfg(test)]

use canarygrid_transcript::{Prices, Trajectory, parse_log};
use canarygrid_wire::{BillItem, Usage, UsageSource};
use serde_json::{Value, json};

/// These cost $0.10 for each dollar of the input rate, and nothing else.
const TOKENS: Usage = Usage { uncached_input: 100_000, cache_read: 0, cache_write: 0, output: 0 };

fn read(events: &[Value]) -> Trajectory {
    parse_log(&json!(events).to_string()).unwrap().sessions.remove(0).trajectory
}

fn cost(transcript: &Trajectory) -> Option<f64> {
    let exported = parse_log(&json!(transcript).to_string()).unwrap().sessions.remove(0).trajectory;
    let cost = Prices::default().cost_of_transcript(transcript);
    assert_eq!(Prices::default().cost_of_transcript(&exported), cost);
    cost
}

/// Builds a reply in a session file of Claude Code, with 1,000 tokens in and out unless `usage` says
/// otherwise.
fn claude_reply(id: &str, model: &str, mut usage: Value) -> Value {
    for count in ["input_tokens", "output_tokens"] {
        usage.as_object_mut().unwrap().entry(count).or_insert(json!(1000));
    }
    let content = json!([{"type": "text", "text": "Done."}]);
    let message = json!({"id": id, "model": model, "content": content, "usage": usage});
    json!({"type": "assistant", "sessionId": "s", "message": message})
}

fn served_cost(prices: &Prices, requested: &str, served: &str) -> Option<f64> {
    let mut item = BillItem::new(TOKENS);
    item.model = Some(served.to_owned());
    prices.cost_of_item(requested, &item).map(|dollars| (dollars * 1e6).round() / 1e6)
}

#[test]
fn each_field_of_anthropics_usage_has_its_price() {
    let advisor = json!({"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 10_000, "output_tokens": 0});
    let writes = json!({"ephemeral_5m_input_tokens": 4000, "ephemeral_1h_input_tokens": 6000});
    // Sonnet 4.6 costs $3 in and $15 out, so the plain reply costs $0.018.
    for (usage, expected) in [
        (json!({}), 0.018),
        (json!({"cache_read_input_tokens": 10_000}), 0.021),
        (json!({"cache_creation_input_tokens": 10_000, "cache_creation": writes}), 0.069),
        (json!({"speed": "fast"}), 0.036),
        (json!({"speed": "fast", "inference_geo": "us"}), 0.0396),
        (json!({"speed": "fast", "server_tool_use": {"web_search_requests": 3}}), 0.066),
        (json!({"iterations": [advisor]}), 0.068),
    ] {
        let transcript = read(&[claude_reply("a", "claude-sonnet-4-6", usage.clone())]);

        assert_eq!(cost(&transcript), Some(expected), "{usage}");
    }
}

#[test]
fn a_long_context_is_judged_for_each_call() {
    let reply = |id, cached: u64| {
        claude_reply(id, "claude-haiku-5-5", json!({"cache_read_input_tokens": cached}))
    };

    assert_eq!(cost(&read(&[reply("a", 99_000), reply("b", 99_000)])), Some(0.003_18));
    assert_eq!(cost(&read(&[reply("a", 100_000)])), Some(0.008));
}

#[test]
fn the_total_of_a_stream_is_priced_by_what_its_replies_show() {
    let writes = json!({"ephemeral_1h_input_tokens": 200_000});
    let usage = json!({"output_tokens": 1, "cache_creation_input_tokens": 200_000, "cache_creation": writes});
    let mut reply = claude_reply("a", "claude-haiku-5-5", usage);
    reply.as_object_mut().unwrap().remove("sessionId");
    let total = json!({"inputTokens": 11_000, "cacheCreationInputTokens": 200_000, "outputTokens": 2000, "webSearchRequests": 1});
    let result = json!({"type": "result", "modelUsage": {"claude-haiku-5-5[1m]": total}});

    // The long call costs 5 x (0.0001 + 0.04 + 0.001), the side call 0.001 and the search 0.01.
    assert_eq!(cost(&read(&[reply, result])), Some(0.2165));
}

#[test]
fn a_codex_reply_pays_for_its_cache_writes_its_length_and_its_searches() {
    let usage = json!({"input_tokens": 300_000, "cache_write_input_tokens": 100_000, "output_tokens": 1000});
    let counts = json!({"total_token_usage": usage, "last_token_usage": usage});
    let transcript = read(&[
        json!({"type": "turn_context", "payload": {"model": "gpt-5.6"}}),
        json!({"type": "response_item", "payload": {"type": "web_search_call"}}),
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": counts}}),
    ]);

    // The cost is 2 x (1 + 0.625) + 1.5 x 0.03 + 0.01.
    assert_eq!(cost(&transcript), Some(3.305));
}

#[test]
fn a_reply_with_no_input_has_an_unknown_cost() {
    let transcript = read(&[claude_reply("a", "claude-opus-4-6", json!({"input_tokens": 0}))]);

    assert_eq!((cost(&transcript), transcript.input_tokens()), (None, None));
}

#[test]
fn a_placeholder_for_the_output_is_not_taken_for_a_count() {
    for (stop_reason, logged, expected) in [
        (json!(null), 2, UsageSource::Unknown),
        (json!(null), 900, UsageSource::Estimated),
        (json!("end_turn"), 900, UsageSource::Harness),
    ] {
        let mut reply = claude_reply("a", "claude-opus-4-6", json!({"output_tokens": logged}));
        reply["message"]["content"][0]["text"] = json!("A sentence. ".repeat(300));
        reply["message"]["stop_reason"] = stop_reason;

        let transcript = read(&[reply]);

        assert_eq!(transcript.spend().source, expected);
        assert_eq!(transcript.input_tokens(), Some(1000));
    }
}

#[test]
fn a_placeholder_that_was_copied_into_atif_is_not_taken_for_a_count() {
    let metrics = json!({"prompt_tokens": 1000, "completion_tokens": 2});
    let transcript = read(&[json!({
        "agent": {"name": "claude-code"},
        "steps": [{"source": "agent", "message": "A sentence. ".repeat(300), "metrics": metrics}],
        "final_metrics": {"total_prompt_tokens": 1000, "total_completion_tokens": 2},
    })]);

    assert_eq!((transcript.spend().known(), transcript.input_tokens()), (None, Some(1000)));
}

#[test]
fn a_model_has_its_price_under_each_spelling() {
    for (model, expected) in [
        ("anthropic/claude-opus-4-5-20251101[1m]", Some(0.5)),
        ("openrouter/anthropic/claude-opus-4.6", Some(0.5)),
        ("anthropic/claude-4.6-opus-20260205:nitro", Some(0.5)),
        ("claude-opus-4-5@20251101", Some(0.5)),
        ("global.anthropic.claude-opus-4-5-20251101-v1:0", Some(0.5)),
        ("bedrock/eu.anthropic.claude-opus-4-6-v1", Some(0.55)),
        ("deepseek/deepseek-chat", Some(0.028)),
        ("gpt-4o-2024-08-06", Some(0.25)),
        ("gpt-4o-2024-05-13", Some(0.5)),
        ("gpt-4o-of-another-kind", None),
        ("anthropic/claude-opus-4.6:free", None),
    ] {
        assert_eq!(served_cost(&Prices::default(), model, model), expected, "{model}");
    }
}

#[test]
fn the_model_that_served_a_call_sets_its_price() {
    let own = json!({"input": 1, "output": 1});
    let prices = json!({"claude-opus-4-6": own, "gpt-4o": own, "our-deployment": own});
    let prices = serde_json::from_value(prices).unwrap();

    for (requested, served, expected) in [
        ("claude-opus-4-6", "claude-sonnet-4-6", Some(0.3)),
        ("claude-sonnet-4-6", "claude-opus-4-6", Some(0.1)),
        ("gpt-4o", "gpt-4o-2024-05-13", Some(0.1)),
        ("our-deployment", "gpt-5.5", Some(0.1)),
        ("claude-sonnet-4-6", "a-name-of-the-gateway", Some(0.3)),
        ("claude-sonnet-4-6", "claude-not-released-yet", None),
    ] {
        assert_eq!(served_cost(&prices, requested, served), expected, "{requested}, {served}");
    }
}

#[test]
fn aider_names_its_model_in_old_releases_and_after_a_switch() {
    let exchange = "#### Hi  \n\nHello.\n\n> Tokens: 100k sent, 0 received.\n";
    let history = format!(
        "# aider chat started at 2024-07-01 09:00:00\n\
         > Models: gpt-4o with diff edit format, weak model gpt-4o-mini\n{exchange}\
         > Model: gpt-4.1 with diff edit format\n{exchange}"
    );

    let transcript = parse_log(&history).unwrap().sessions.remove(0).trajectory;

    assert_eq!(transcript.agent.model_name.as_deref(), Some("gpt-4o"));
    assert_eq!(cost(&transcript), Some(0.45));
}
