//! These tests check OpenAI's two sets of rules.

use super::*;

fn ask(model: &str, input: &[Value]) -> Value {
    json!({"model": model, "input": input})
}

#[test]
fn earlier_models_write_for_free_and_read_in_multiples_of_128_from_1024() {
    for (tokens, read) in [(1000, 0), (1100, 1024), (3000, 2944)] {
        let body = json!({"model": "gpt-4o", "messages": [user(&[text("task", tokens)])]});
        assert_eq!(Trial::of(CHAT, &[&body]).divide_last_input(), [0, 0, tokens as u64]);
        assert_eq!(Trial::of(CHAT, &[&body, &body]).divide_last_input()[0], read);
    }
}

#[test]
fn the_start_of_a_changed_message_is_still_read() {
    let ask_with_id = |id: &str| {
        let content = format!("{}{id}{}", ".".repeat(8192), ".".repeat(8000));
        json!({"model": "gpt-4o", "messages": [{"role": "system", "content": content}]})
    };
    let trial = Trial::of(CHAT, &[&ask_with_id("1234"), &ask_with_id("5678")]);
    assert_eq!(trial.divide_last_input(), [2048, 0, 2001]);
}

#[test]
fn long_steps_cost_every_call_half_a_step_wherever_they_fall() {
    for (tokens, read) in [(2000, 0), (8190, 7168), (8194, 7168)] {
        let body = ask("gpt-5.5", &[user(&[text("task", tokens)])]);
        assert_eq!(Trial::of(RESPONSES, &[&body, &body]).divide_last_input()[0], read);
    }
}

#[test]
fn entries_last_as_long_as_the_model_and_the_request_say() {
    for (model, field, value, minutes) in [
        ("gpt-5", "store", json!(false), 5),
        ("gpt-5", "prompt_cache_retention", json!("24h"), 30),
        ("gpt-5.6", "store", json!(false), 30),
        ("gpt-5.6", "prompt_cache_options", json!({"ttl": "12h"}), 720),
    ] {
        let body = with(ask(model, &[user(&[text("task", 3000)])]), field, value);
        let mut trial = Trial::of(RESPONSES, &[&body]);
        assert_eq!(trial.wait(minutes * 60 - 1).send(Lane::Main, &body).count_thousands_read(), 3);
        assert_eq!(trial.wait(minutes * 60).send(Lane::Main, &body).count_thousands_read(), 0);

        let long_writes = trial.simulate().calls[0].bill.items[0].cache_write_12h;
        assert_eq!(long_writes, if minutes == 720 { 3000 } else { 0 });
    }
}

#[test]
fn tools_and_settings_are_part_of_the_prefix_and_the_routing_key_is_not() {
    let tools = json!([{"name": "a"}, {"name": "b"}]);
    let first = with(ask("gpt-5", &[user(&[text("task", 3000)])]), "tools", tools);
    for (field, value, thousands_read) in [
        ("model", json!("gpt-5-mini"), 0),
        ("tools", json!([{"name": "b"}, {"name": "a"}]), 0),
        ("reasoning", json!({"effort": "low"}), 0),
        ("text", json!({"verbosity": "low"}), 0),
        ("text", json!({"format": {"type": "json_object"}}), 0),
        ("prompt_cache_key", json!("other"), 3),
    ] {
        let trial = Trial::of(RESPONSES, &[&first, &with(first.clone(), field, value)]);
        assert_eq!(trial.count_thousands_read(), thousands_read, "{field}");
    }
}

#[test]
fn later_models_write_up_to_the_last_input_and_read_only_at_a_breakpoint() {
    let rules = json!({"role": "developer", "content": [text("rules", 2000)]});
    let first = [rules.clone(), user(&[text("task", 500)]), assistant(&[text("well", 10)])];
    let mut trial = Trial::of(RESPONSES, &[&ask("gpt-5.6", &first)]);
    assert_eq!(trial.divide_last_input(), [0, 2500, 10]);

    let second = [first.to_vec(), vec![user(&[text("more", 10)]); 30]].concat();
    trial.send(Lane::Main, &ask("gpt-5.6", &second));
    assert_eq!(trial.divide_last_input(), [2500, 310, 0]);

    trial.send(Lane::Subagent(0), &ask("gpt-5.6", &[rules, user(&[text("other", 500)])]));
    assert_eq!(trial.divide_last_input(), [0, 2500, 0]);
}

#[test]
fn in_explicit_mode_only_marked_prefixes_are_written() {
    let rules = with(text("rules", 2000), "prompt_cache_breakpoint", json!({"mode": "explicit"}));
    let body = ask("gpt-5.6", &[user(&[rules, text("task", 500)])]);
    let body = with(body, "prompt_cache_options", json!({"mode": "explicit"}));
    assert_eq!(Trial::of(RESPONSES, &[&body]).divide_last_input(), [0, 2000, 500]);
}
