//! These tests check Anthropic's rules.

use super::*;

fn ask_once() -> Value {
    ask_claude(&[user(&[marked(text("task", 1000))])])
}

fn marked_for_an_hour(block: Value) -> Value {
    with(block, "cache_control", json!({"type": "ephemeral", "ttl": "1h"}))
}

#[test]
fn a_request_reads_what_the_last_one_wrote_and_writes_up_to_its_last_mark() {
    let mut trial = Trial::of(MESSAGES, &[&ask_once()]);
    assert_eq!(trial.divide_last_input(), [0, 3000, 0]);

    let unmarked_task = json!({"role": "user", "content": text("task", 1000)["text"]});
    let new_input = user(&[marked(text("more", 300)), text("note", 50)]);
    trial.send(Lane::Main, &ask_claude(&[unmarked_task, new_input]));
    assert_eq!(trial.divide_last_input(), [3000, 300, 50]);
}

#[test]
fn nothing_is_cached_without_a_mark_and_one_at_the_top_marks_the_last_block() {
    let body = json!({"model": "claude-opus-4-8", "messages": [user(&[text("task", 2000)])]});
    assert_eq!(Trial::of(MESSAGES, &[&body, &body]).divide_last_input(), [0, 0, 2000]);

    let body = marked(body);
    assert_eq!(Trial::of(MESSAGES, &[&body, &body]).divide_last_input(), [2000, 0, 0]);
}

#[test]
fn only_four_marks_write_entries() {
    let later = ["a", "b", "c", "d"].map(|label| marked(text(label, 10)));
    let five_marks = ask_claude(&[user(&later)]);
    assert_eq!(Trial::of(MESSAGES, &[&five_marks, &ask_once()]).count_thousands_read(), 0);
}

#[test]
fn a_mark_looks_back_over_twenty_positions() {
    let ask_with_blocks = |count: usize| {
        let mut blocks = vec![text("part", 200); count - 1];
        blocks.push(marked(text("part", 200)));
        json!({"model": "claude-opus-4-8", "messages": [user(&blocks)]})
    };
    for (blocks, read) in [(34, 3000), (35, 0)] {
        let trial = Trial::of(MESSAGES, &[&ask_with_blocks(15), &ask_with_blocks(blocks)]);
        assert_eq!(trial.divide_last_input()[0], read);
    }
}

#[test]
fn a_run_of_tool_calls_or_of_results_is_one_position() {
    let calls = vec![json!({"type": "tool_use", "id": "", "name": "a", "input": {}}); 25];
    let mut results = vec![json!({"type": "tool_result", "content": "done"}); 25];
    results[24] = marked(results[24].clone());
    let first = ask_claude(&[user(&[marked(text("task", 20_000))])]);
    let second = ask_claude(&[user(&[text("task", 20_000)]), assistant(&calls), user(&results)]);
    assert_eq!(Trial::of(MESSAGES, &[&first, &second]).count_thousands_read(), 22);
}

#[test]
fn a_prefix_below_the_models_minimum_is_not_cached() {
    let body = with(ask_once(), "model", json!("claude-haiku-4-5"));
    assert_eq!(Trial::of(MESSAGES, &[&body, &body]).divide_last_input(), [0, 0, 3000]);
}

#[test]
fn writes_up_to_the_last_one_hour_mark_are_billed_and_kept_for_an_hour() {
    let body = with(ask_once(), "system", json!([marked_for_an_hour(text("rules", 2000))]));
    let mut trial = Trial::of(MESSAGES, &[&body]);
    assert_eq!(trial.simulate().calls[0].bill.items[0].cache_write_1h, 2000);

    assert_eq!(trial.wait(59 * 60).send(Lane::Main, &body).divide_last_input(), [2000, 1000, 0]);
    assert_eq!(trial.simulate().calls[1].bill.items[0].cache_write_1h, 0);
    assert_eq!(trial.wait(60 * 60).send(Lane::Main, &body).divide_last_input(), [0, 3000, 0]);
}

#[test]
fn an_entry_lives_five_minutes_from_its_last_use() {
    let mut trial = Trial::of(MESSAGES, &[&ask_once()]);
    for (seconds, read) in [(299, 3), (299, 3), (300, 0)] {
        assert_eq!(trial.wait(seconds).send(Lane::Main, &ask_once()).count_thousands_read(), read);
    }
}

#[test]
fn idle_time_counts_even_if_a_side_call_ends_it() {
    let mut trial = Trial::of(MESSAGES, &[&ask_once()]);
    trial.wait(600).send(Lane::Side, &json!({"model": "claude-haiku-4-5"}));
    assert_eq!(trial.send(Lane::Main, &ask_once()).count_thousands_read(), 0);
}

#[test]
fn a_slow_tool_loses_no_entry() {
    let mut trial = Trial { calls_tools: true, ..Trial::new(MESSAGES) };
    trial.send(Lane::Main, &ask_once()).wait(900).send(Lane::Main, &ask_once());
    assert_eq!(trial.count_thousands_read(), 3);
}

#[test]
fn each_change_loses_the_cache_from_its_own_level_on() {
    let tool = |name| marked(json!({"name": name, "description": text("", 4000)["text"]}));
    let first = with(ask_once(), "tools", json!([tool("a")]));
    let and_task = |block| json!([user(&[marked(text("task", 1000)), block])]);
    let web_search = json!({"type": "web_search_20250305", "name": "web_search"});
    let document = json!({"type": "document", "citations": {"enabled": true}});

    for (field, value, thousands_read) in [
        ("model", json!("claude-opus-5"), 0),
        ("tools", json!([tool("b")]), 0),
        ("tools", json!([web_search, tool("a")]), 4),
        ("speed", json!("fast"), 4),
        ("messages", and_task(document), 4),
        ("tool_choice", json!({"type": "any"}), 6),
        ("thinking", json!({"type": "adaptive"}), 6),
        ("output_config", json!({"effort": "low"}), 6),
        ("messages", and_task(json!({"type": "image"})), 6),
        ("tools", json!([{"name": "c", "defer_loading": true}, tool("a")]), 7),
        ("max_tokens", json!(5), 7),
    ] {
        let trial = Trial::of(MESSAGES, &[&first, &with(first.clone(), field, value.clone())]);
        assert_eq!(trial.count_thousands_read(), thousands_read, "{field}: {value:.60}");
    }
}

#[test]
fn a_new_turn_strips_earlier_thinking_on_earlier_models_or_on_request() {
    let thought = json!({"type": "thinking", "thinking": "so", "signature": "s"});
    let task = user(&[text("task", 1000)]);
    let answer = |block| assistant(&[thought.clone(), block]);
    let first = ask_claude(&[task.clone(), answer(marked(text("answer", 1000)))]);
    let second =
        ask_claude(&[task, answer(text("answer", 1000)), user(&[marked(text("more", 10))])]);
    let keep = |keep| json!({"edits": [{"type": "clear_thinking_20251015", "keep": keep}]});

    for (model, edits, thousands_read, breaks) in [
        ("claude-opus-4-8", Value::Null, 4, 0),
        ("claude-sonnet-4-5", Value::Null, 2, 0),
        ("claude-sonnet-4-5", keep(json!("all")), 4, 0),
        ("claude-opus-4-8", keep(json!({"type": "thinking_turns", "value": 1})), 2, 1),
        ("claude-opus-4-8", keep(json!({"type": "thinking_turns", "value": 2})), 4, 0),
    ] {
        let [first, second] = [&first, &second].map(|body| {
            with(with(body.clone(), "model", json!(model)), "context_management", edits.clone())
        });
        let trial = Trial::of(MESSAGES, &[&first, &second]);
        assert_eq!(trial.count_thousands_read(), thousands_read, "{model} {edits}");
        assert_eq!(trial.list_broken_places().len(), breaks, "{model} {edits}");
    }
}

#[test]
fn the_bill_has_the_requests_model_and_surcharges() {
    let body = with(with(ask_once(), "speed", json!("fast")), "inference_geo", json!("us"));
    let item = &Trial::of(MESSAGES, &[&body]).simulate().calls[0].bill.items[0];
    assert_eq!(item.model.as_deref(), Some("claude-opus-4-8"));
    assert!(item.is_fast && item.is_us_only);
}

#[test]
fn a_refused_call_writes_nothing() {
    let mut trial = Trial::of(MESSAGES, &[&ask_once(), &ask_once()]);
    trial.log.call_mut(0).unwrap().spend = None;
    assert_eq!(trial.divide_last_input(), [0, 3000, 0]);
}
