//! These tests check what must hold for any requests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const MODELS: [(&str, &str); 5] = [
    (MESSAGES, "claude-opus-4-8"),
    (MESSAGES, "claude-haiku-4-5"),
    (CHAT, "gpt-4o"),
    (CHAT, "gpt-5.5"),
    (CHAT, "gpt-5.6"),
];

/// Generates messages from so few blocks that they often start alike.
fn any_messages() -> impl Strategy<Value = Vec<Value>> {
    let thought = json!({"type": "thinking", "thinking": "é".repeat(40)});
    let blocks = vec![text("a", 1500), text("b", 3000), thought, json!("é".repeat(99)), json!(7)];
    let marks = vec![Value::Null, json!({}), json!({"ttl": "1h"}), json!({"ttl": "12h"})];
    let message = (prop::sample::select(blocks), prop::sample::select(marks))
        .prop_map(|(block, mark)| with(user(&[block]), "cache_control", mark));
    prop::collection::vec(message, 0..6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_call_keeps_its_input_and_output(
        (target, model) in prop::sample::select(&MODELS[..]),
        requests in prop::collection::vec((any_messages(), 0..4000_i64), 1..6),
    ) {
        let mut trial = Trial::new(target);
        for (messages, seconds) in requests {
            trial.wait(seconds).send(Lane::Main, &json!({"model": model, "messages": messages}));
        }

        let simulation = trial.simulate();
        prop_assert_eq!(simulation.calls[0].bill.usage().cache_read, 0);
        for (simulated, call) in simulation.calls.iter().zip(trial.log.calls()) {
            let (item, logged) = (&simulated.bill.items[0], call.spend.unwrap().usage);
            prop_assert_eq!((item.usage.input(), item.usage.output), (logged.input(), logged.output));
            prop_assert!(item.cache_write_1h + item.cache_write_12h <= item.usage.cache_write);
        }
    }

    #[test]
    fn a_conversation_that_only_grows_has_no_breaks(
        (target, model) in prop::sample::select(&MODELS[..]),
        messages in any_messages(),
    ) {
        let mut trial = Trial::new(target);
        for count in 0..=messages.len() {
            trial.send(Lane::Main, &json!({"model": model, "messages": messages[..count]}));
        }
        prop_assert_eq!(trial.list_broken_places(), Vec::<String>::new());
    }

    #[test]
    fn neither_a_race_between_lanes_nor_a_slow_machine_changes_a_bill(
        (target, model) in prop::sample::select(&MODELS[..]),
        requests in prop::array::uniform4(any_messages()),
        order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
        delay in 0..1000_i64,
    ) {
        let lanes = [Lane::Main, Lane::Subagent(0), Lane::Subagent(1), Lane::Side];
        let list_bills = |order: &[usize], delay| {
            let mut trial = Trial { calls_tools: true, ..Trial::new(target) };
            for &index in order {
                let body = json!({"model": model, "messages": requests[index]});
                trial.wait(delay).send(lanes[index], &body);
            }
            let mut calls = trial.simulate().calls;
            calls.sort_by_key(|call| call.lane);
            calls.into_iter().map(|call| call.bill).collect::<Vec<_>>()
        };
        prop_assert_eq!(list_bills(&order, delay), list_bills(&[0, 1, 2, 3], 0));
    }
}
