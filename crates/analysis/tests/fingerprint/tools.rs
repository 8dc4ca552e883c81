//! These tests tell a tool that is lost from one that is only offered in another way.

use canarygrid_analysis::*;
use serde_json::{Value, json};

use crate::support::*;

const DELEGATING: &str = "Starts a helper that works alone on one task and reports what it found.";

pub(crate) fn tool(name: &str, description: &str, parameters: &[&str]) -> Value {
    let properties: Value =
        parameters.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    json!({"name": name, "description": description, "input_schema": {"properties": properties}})
}

pub(crate) fn offer(tools: &[Value]) -> Fingerprint {
    take(&converse(|_, request| request["tools"] = json!(tools)))
}

/// Returns a fingerprint whose requests name one tool, and leave its definition to a search.
pub(crate) fn defer(name: &str) -> Fingerprint {
    let list = format!("These deferred tools can be loaded:\n{name}\n\nthe task");
    take(&converse(|_, request| request["messages"][0]["content"][0]["text"] = json!(list)))
}

#[test]
fn a_lost_tool_blocks_until_that_loss_is_accepted() {
    let [read, grep, glob] = ["Read", "Grep", "Glob"].map(|name| tool(name, name, &[]));
    let [all, two, one] =
        [offer(&[read.clone(), grep.clone(), glob]), offer(&[read.clone(), grep]), offer(&[read])];
    assert_eq!(list_blocks(&all, &one), ["Glob, Grep are no longer offered"]);
    assert!(list_blocks(&one, &all).is_empty());

    let mut policy = Policy::default();
    policy.blocking.accept = vec![diff(&all, &two)[0].accept_entry()];
    let verdicts = [two, one]
        .map(|after| compare(&build_side(&[&all]), &build_side(&[&after]), &policy).verdict);
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Regression]);
}

#[test]
fn a_tool_that_is_withdrawn_later_is_lost_and_one_that_comes_late_is_not() {
    let grep = [tool("Grep", "Searches.", &[])];
    let offer_in = |positions: &[usize]| {
        take(&converse(|position, request| {
            if positions.contains(&position) {
                request["tools"] = json!(grep);
            }
        }))
    };
    assert_eq!(
        list_blocks(&offer(&grep), &offer_in(&[0])),
        ["Grep is no longer offered in later requests"]
    );
    assert!(list_blocks(&offer(&grep), &offer_in(&[1, 2])).is_empty());
}

#[test]
fn a_renamed_tool_is_paired_and_its_schema_is_compared() {
    let before = offer(&[tool("Task", DELEGATING, &["prompt", "kind", "model"])]);
    let after = offer(&[tool("Agent", DELEGATING, &["prompt", "kind"])]);

    let changes = diff(&before, &after);
    assert_eq!(
        list_paths(&before, &after),
        ["tools.Agent.parameters", "tools.Agent.schema", "tools.offered"]
    );
    assert_eq!(json!(changes[0])["removed"], json!(["model"]));
    assert_eq!(changes[2].renamed_tools(), [("Task", "Agent")]);
    assert!(list_blocks(&before, &after).is_empty());
}

#[test]
fn a_new_tool_replaces_an_unlike_one_only_if_the_manifest_says_so() {
    let before = offer(&[tool("Task", DELEGATING, &["prompt"])]);
    let after = offer(&[tool("Agent", "Sends a message.", &["prompt"])]);
    assert_eq!(list_blocks(&before, &after), ["Task is no longer offered"]);

    let aliases = vec![vec!["Agent".to_owned(), "Task".to_owned()]];
    assert!(list_blocks(&before, &after.with_tool_aliases(aliases)).is_empty());
}

#[test]
fn a_deferred_tool_is_still_offered() {
    let defined = offer(&[tool("mcp__db__ask", "Asks.", &["query"])]);
    let deferred = defer("mcp__db__ask");

    assert_eq!(list_paths(&defined, &deferred), ["pre_prompt.reminders", "tools.deferred"]);
    assert!(list_blocks(&defined, &deferred).is_empty());
    assert_eq!(list_blocks(&deferred, &defer("other")), ["mcp__db__ask is no longer offered"]);
}

#[test]
fn tools_inside_the_input_are_compared_like_any_others() {
    let define = |names: &[&str]| -> Value {
        names
            .iter()
            .map(|name| json!({"type": "function", "name": name, "description": name}))
            .collect()
    };
    let inside = |names: &[&str]| {
        let namespace = json!({"type": "namespace", "name": "functions", "tools": define(names)});
        take(&[json!({"input": [{"type": "additional_tools", "tools": [namespace]}]})])
    };
    let at_top = take(&[json!({"input": [], "tools": define(&["run", "plan"])})]);

    assert_eq!(diff(&at_top, &inside(&["run", "plan"])), []);
    assert_eq!(list_blocks(&at_top, &inside(&["run"])), ["plan is no longer offered"]);
}

#[test]
fn the_tool_of_a_server_is_lost_only_if_every_scenario_lacks_it() {
    let [with, without] = [offer(&[tool("mcp__db__ask", "Asks.", &[])]), offer(&[])];
    let judge = |after: &[&Fingerprint]| {
        compare(&build_side(&[&with, &with]), &build_side(after), &Policy::default())
    };

    let late_once = judge(&[&with, &without]);
    assert_eq!(late_once.verdict, Verdict::Pass);
    assert_eq!(late_once.changes.unwrap()[0].path(), "tools.sometimes_missing");
    assert_eq!(judge(&[&without, &without]).verdict, Verdict::Regression);
}
