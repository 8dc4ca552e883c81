//! These tests check which changes to a prefix are breaks, and how they are named.

use super::*;
use crate::find_breaks_with_billing_block;

fn ask_about(topic: &str) -> Value {
    ask_claude(&[user(&[text("intro", 100), text(topic, 100), marked(text("task", 100))])])
}

#[test]
fn a_break_is_named_with_its_request_and_place() {
    let [birds, bees] = ["birds", "bees"].map(ask_about);
    let breaks = Trial::of(MESSAGES, &[&birds, &birds, &bees]).simulate().breaks;

    let [found] = &breaks[..] else { panic!("{breaks:?}") };
    assert_eq!((found.call, found.request, found.lost_tokens), (2, 3, 200));
    assert_eq!(found.place, "messages[0].content[1]");
    assert!(found.before.starts_with("birds...") && found.after.starts_with("bees..."));
}

#[test]
fn a_changed_setting_or_list_of_tools_is_named_as_such() {
    let first = with(ask_about("birds"), "tools", json!([{"name": "a"}, {"name": "b"}]));
    for (field, value, place) in [
        ("tools", json!([{"name": "a"}]), "tools[1]"),
        ("tools", json!([{"name": "a"}, {"name": "b"}, {"name": "c"}]), "tools[2]"),
        ("system", json!("Other rules."), "system"),
        ("output_config", json!({"effort": "low"}), "output_config.effort"),
    ] {
        let trial = Trial::of(MESSAGES, &[&first, &with(first.clone(), field, value)]);
        assert_eq!(trial.list_broken_places(), [place]);
    }
}

#[test]
fn the_order_of_keys_counts_in_a_tools_input_and_not_around_it() {
    let ask =
        |call: Value, result: Value| ask_claude(&[assistant(&[call]), user(&[marked(result)])]);
    let call = json!({"type": "tool_use", "name": "a", "input": {"x": 1, "y": 2}});
    let result = json!({"type": "tool_result", "content": [marked(text("ok", 1))]});
    let first = ask(call.clone(), result.clone());

    let same =
        ask(call.clone(), json!({"content": "ok..", "is_error": false, "type": "tool_result"}));
    assert!(Trial::of(MESSAGES, &[&first, &same]).list_broken_places().is_empty());
    let reordered = ask(with(call, "input", json!({"y": 2, "x": 1})), result);
    let places = Trial::of(MESSAGES, &[&first, &reordered]).list_broken_places();
    assert_eq!(places, ["messages[0].content[0]"]);
}

#[test]
fn what_follows_the_last_mark_may_change() {
    let [first, second] = ["one", "two"]
        .map(|note| ask_claude(&[user(&[marked(text("task", 100)), text(note, 10)])]));
    assert!(Trial::of(MESSAGES, &[&first, &second]).list_broken_places().is_empty());
}

#[test]
fn a_compaction_excuses_new_messages_once_and_never_a_new_system_prompt() {
    let mut trial = Trial::of(MESSAGES, &[&ask_about("birds")]);
    trial.send(Lane::Compaction, &ask_about("summary")).send(Lane::Main, &ask_about("bees"));
    assert!(trial.list_broken_places().is_empty());

    trial.send(Lane::Main, &ask_about("bats")).send(Lane::Compaction, &ask_about("again"));
    trial.send(Lane::Main, &with(ask_about("ants"), "system", json!("Other rules.")));
    assert_eq!(trial.list_broken_places(), ["messages[0].content[1]", "system"]);
}

#[test]
fn new_subagents_and_side_calls_break_nothing() {
    let mut trial = Trial::of(MESSAGES, &[&ask_about("birds")]);
    for lane in [Lane::Subagent(0), Lane::Subagent(1), Lane::Side] {
        trial.send(lane, &ask_about("bees")).send(lane, &ask_about("bats"));
    }
    assert!(trial.send(Lane::Main, &ask_about("birds")).list_broken_places().is_empty());

    let going_on = ask_claude(&[user(&[text("changed", 5)]), assistant(&[text("well", 5)])]);
    assert_eq!(trial.send(Lane::Subagent(0), &going_on).simulate().breaks[0].request, 3);
}

#[test]
fn a_request_that_continues_a_stored_reply_breaks_nothing() {
    let first = json!({"model": "gpt-5", "input": "Fix it."});
    let second = json!({"model": "gpt-5", "input": "Go on.", "previous_response_id": "r"});
    assert!(Trial::of(RESPONSES, &[&first, &second]).list_broken_places().is_empty());
}

#[test]
fn the_billing_block_breaks_only_the_cache_of_a_provider_that_keeps_it() {
    let [first, second] = [1, 2].map(|serial| {
        let billing = text(&format!("x-anthropic-billing-header: cch={serial}"), 10);
        with(ask_about("birds"), "system", json!([billing, marked(text("rules", 2000))]))
    });
    let trial = Trial::of(MESSAGES, &[&first, &second]);

    assert_eq!(trial.divide_last_input(), [2310, 0, 0]);
    assert!(trial.list_broken_places().is_empty());
    assert_eq!(find_breaks_with_billing_block(&trial.log)[0].place, "system[0]");
}
