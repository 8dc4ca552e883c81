//! These tests take fingerprints of small wire logs, and compare them.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_wire::{Call, Mode, WireLog};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn take(bodies: &[Value]) -> Fingerprint {
    let call = json!({
        "method": "POST", "target": "/v1/messages", "headers": {}, "lane": "main", "response": "",
        "started_at": "2026-01-01T00:00:00Z", "ended_at": "2026-01-01T00:00:00Z",
    });
    let mut log = WireLog::default();
    for body in bodies {
        log.push(serde_json::from_value::<Call>(call.clone()).unwrap(), body);
    }
    Fingerprint::take(&log, "the task", Mode::Scripted, &Mask::default()).unwrap()
}

fn prompted(system: &str, reminder: &str) -> Value {
    json!({"system": system, "messages": [{"role": "user", "content": format!("{reminder}\nthe task")}]})
}

fn changes(before: &[Value], after: &[Value]) -> Value {
    json!(diff(&take(before), &take(after)))
}

#[test]
fn text_that_only_moved_is_reported_as_moved() {
    assert_eq!(
        changes(&[prompted("a\nb\nc", "")], &[prompted("a\nc", "b")]),
        json!([{"component": "pre_prompt", "field": "reminders", "added": [], "removed": [], "moved": ["b"]}])
    );
}

#[test]
fn tools_are_added_removed_reworded_or_reshaped() {
    let tool = |name: &str, description: &str, kind: &str| json!({"name": name, "description": description, "input_schema": {"path": {"type": kind}}});
    let before =
        json!({"tools": [tool("Read", "Reads.", "string"), tool("Task", "Old.", "string")]});
    let after =
        json!({"tools": [tool("Agent", "New.", "string"), tool("Read", "Reads a file.", "array")]});
    let text = |field, added, removed| json!({"component": "tools", "field": field, "added": [added], "removed": [removed], "moved": []});
    assert_eq!(
        changes(&[before], &[after]),
        json!([
            text("Read.description", "Reads a file.", "Reads."),
            text("Read.schema", "path.type: \"array\"", "path.type: \"string\""),
            text("offered", "Agent", "Task"),
        ])
    );
}

#[test]
fn a_request_that_rewrites_its_past_breaks_the_cache() {
    let steady = [prompted("a", ""), prompted("a", "")];
    let found = diff(&take(&steady), &take(&[prompted("a", ""), prompted("b", "")]));
    assert!(
        found.iter().any(|change| change.accept_entry() == "cache.keeps_prefix=false"),
        "{found:?}"
    );
}

#[test]
fn an_abridged_fingerprint_still_tells_same_from_changed() {
    let (stored, same, other) = (
        take(&[prompted("a", "")]).abridged(),
        take(&[prompted("a", "")]),
        take(&[prompted("b", "")]),
    );
    assert_eq!(diff(&stored, &same), []);
    assert_eq!(diff(&stored, &other)[0].path(), "pre_prompt.system");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn one_new_line_gives_exactly_that_line(mut lines in prop::collection::vec("[a-c]{1,2}", 0..12), at: prop::sample::Index) {
        let before = prompted(&lines.join("\n"), "");
        lines.insert(at.index(lines.len() + 1), "new".to_owned());
        prop_assert_eq!(
            changes(&[before], &[prompted(&lines.join("\n"), "")]),
            json!([{"component": "pre_prompt", "field": "system", "added": ["new"], "removed": [], "moved": []}])
        );
    }
}
