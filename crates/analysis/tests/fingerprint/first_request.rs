//! These tests compare what a first request holds, and check the settings that name its fields.

use canarygrid_analysis::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::take;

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

fn take_with_one_tool() -> Fingerprint {
    let call = json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {}});
    let result =
        json!({"type": "tool_result", "tool_use_id": "1", "content": "no", "is_error": true});
    let mut body = prompted("system", "reminder");
    body["tools"] = json!([{"name": "Bash", "description": "Runs.", "input_schema": {"a": 1}}]);
    body["tools"][0]["cache_control"] = json!({"type": "ephemeral"});
    body["metadata"] = json!({"user_id": "me"});

    let mut later = body.clone();
    later["messages"].as_array_mut().unwrap().extend([
        json!({"role": "assistant", "content": [call]}),
        json!({"role": "user", "content": [result, {"type": "text", "text": "later"}]}),
    ]);
    take(&[body, later])
}

#[test]
fn every_field_of_a_fingerprint_can_be_named_in_the_settings() {
    let mut components = json!(take_with_one_tool());
    components.as_object_mut().unwrap().remove("details");
    let mut paths = Vec::new();
    for (component, fields) in components.as_object().unwrap() {
        paths
            .extend(fields.as_object().unwrap().keys().map(|field| format!("{component}.{field}")));
    }

    assert!(paths.len() >= 10, "{paths:?}");
    let accept = paths.iter().map(|path| format!("{path}=1.5")).collect();
    assert_eq!(BlockingRules { block_on: paths, accept }.validate(), Ok(()));
}

#[test]
fn an_entry_that_can_match_no_change_is_refused() {
    for (block_on, accept, expected) in [
        ("sampling.effort=low", "tools", "`block_on` takes no value"),
        ("tools", "sampling.efort=low", "nearest name is `sampling.effort`"),
        ("tools", "sampling=low", "names no field"),
    ] {
        let rules = BlockingRules { block_on: vec![block_on.into()], accept: vec![accept.into()] };
        assert!(rules.validate().unwrap_err().contains(expected), "{rules:?}");
    }
}

#[test]
fn blocking_on_a_tool_that_neither_side_has_is_a_caveat() {
    let mut side = Side::new("arm", Vec::new());
    side.fingerprints.insert("task".to_owned(), take_with_one_tool());
    let mut policy = Policy::default();
    policy.blocking.block_on =
        ["tools.Bash", "tools.bash", "sampling.top_k"].map(String::from).into();

    assert_eq!(
        judge([(&side, &side)], &policy).comparisons[0].caveats,
        [
            "`block_on` lists `tools.bash`, which neither side has (the nearest name is `tools.Bash`)"
        ]
    );
}

#[test]
fn a_number_is_the_same_with_or_without_its_fraction() {
    let before = json!({"temperature": 1.0, "thinking": {"budget": [2.0]}});
    let after = json!({"temperature": 1, "thinking": {"budget": [2]}});
    assert_eq!(changes(&[before], &[after]), json!([]));
}
