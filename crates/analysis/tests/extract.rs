//! These tests measure small transcripts.

#![cfg(test)]

use canarygrid_analysis::*;
use canarygrid_transcript::{Trajectory, parse_log};
use serde_json::{Value, json};

/// This holds a call's tool, its arguments, and whether it failed.
type Call = (&'static str, Value, bool);

/// Makes one step of each call. A step uses 100 input tokens, 40 of them cached, and 10 of output.
fn transcript(calls: &[Call]) -> Trajectory {
    let step = |(name, arguments, failed): &Call| {
        json!({
            "source": "agent",
            "tool_calls": [{"tool_call_id": "1", "function_name": name, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": "1", "extra": {"is_error": failed}}]},
            "metrics": {"prompt_tokens": 100, "cached_tokens": 40, "completion_tokens": 10},
        })
    };
    let steps: Vec<Value> = calls.iter().map(step).collect();
    let file = json!({"agent": {"name": "a", "model_name": "gpt-4o"}, "steps": steps});
    parse_log(&file.to_string()).unwrap().sessions.remove(0).trajectory
}

fn measure<const N: usize>(calls: &[Call], metrics: [Metric; N]) -> [Option<f64>; N] {
    let measures = extract(&transcript(calls), &Prices::default());
    metrics.map(|metric| measures.get(metric))
}

fn shell(command: &str, failed: bool) -> Call {
    ("Bash", json!({"command": command}), failed)
}

fn edit(path: &str, old: &str, new: &str) -> Call {
    ("Edit", json!({"file_path": path, "old_string": old, "new_string": new}), false)
}

fn write(path: &str) -> Call {
    ("Write", json!({"file_path": path, "content": ""}), false)
}

#[test]
fn usage_gives_a_cost_and_a_hit_rate() {
    let metrics = [Metric::CostUsd, Metric::CacheHitRate, Metric::Steps, Metric::ReadsPerEdit];
    // Each of the two steps costs 60 x $2.50 + 40 x $1.25 + 10 x $10, per million.
    let expected = [Some(0.0006), Some(0.4), Some(2.0), None];
    assert_eq!(measure(&[shell("ls", false), shell("make", false)], metrics), expected);
}

#[test]
fn an_edit_is_judged_by_what_the_agent_had_seen() {
    let calls = [
        shell("cat ./src/a.py", false),
        edit("/repo/src/a.py", "1", "2"),
        edit("/repo/lib/a.py", "1", "2"),
        write("/repo/new.py"),
        edit("/repo/new.py", "1", "2"),
        write("/repo/src/a.py"),
    ];
    let metrics = [Metric::ReadsPerEdit, Metric::BlindEditShare, Metric::RewriteShare];
    assert_eq!(measure(&calls, metrics), [Some(0.2); 3]);
}

#[test]
fn a_change_of_course_is_a_revert_or_a_dropped_command() {
    for (calls, expected) in [
        (vec![edit("a", "1", "2"), edit("b", "2", "1"), edit("a", "2", "1")], Some(3.0)),
        (vec![shell("git restore a", false), write("a"), shell("git restore a", false)], Some(3.0)),
        (vec![shell("pytest", true), shell("cat a", false), shell("make", false)], Some(3.0)),
        (vec![shell("pytest", true), shell("make", false), shell("pytest", false)], None),
        (vec![shell("grep x a", true), shell("make", true)], None),
    ] {
        assert_eq!(measure(&calls, [Metric::CourseChangeStep]), [expected], "{calls:?}");
    }
}

#[test]
fn a_log_that_lacks_a_reply_differs_from_the_wire() {
    let wire = transcript(&[shell("ls", false)]);
    let mut log = wire.clone();
    assert_eq!(Agreement::between(&wire, &log), Agreement::Exact);
    log.steps.push(log.steps[0].clone());
    log.steps[1].tool_calls.clear();
    assert_eq!(Agreement::between(&log, &wire), Agreement::Differs);
}
