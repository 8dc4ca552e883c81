//! These tests read trials that are built by hand, so that no harness has to run.

use std::collections::BTreeMap;

use canarygrid_analysis::{ProbeFinding, compare_probes};
use canarygrid_scenarios::{Tree, TreeEntry};
use canarygrid_store::{Attempt, Failure, SkippedStep};
use canarygrid_wire::{Call, Lane, WireLog};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::*;
use crate::markers::Markers;
use crate::probe::tests::parse;
use crate::{Preparation, Probe, builtin_probes, prepare_probe};

impl ProbeTrial {
    fn ended(outcome: Outcome, exit_code: Option<i32>) -> Self {
        let mut attempt = Attempt::new_at(outcome, Timestamp::UNIX_EPOCH);
        attempt.exit_code = exit_code;
        Self { attempt, wire: WireLog::default(), files: Tree::default() }
    }

    fn with_main_calls(self, count: usize) -> Self {
        (0..count).fold(self, |trial, _| trial.with_call(Lane::Main, json!({})))
    }

    fn with_call(mut self, lane: Lane, body: Value) -> Self {
        let call = Call {
            method: "POST".to_owned(),
            target: "/v1/messages".to_owned(),
            headers: BTreeMap::new(),
            lane: Some(lane),
            started_at: Timestamp::UNIX_EPOCH,
            ended_at: Timestamp::UNIX_EPOCH,
            status: Some(200),
            response: String::new(),
            fault: None,
            spend: None,
        };
        self.wire.push(call, &body);
        self
    }

    fn with_message(self, role: &str, content: Value) -> Self {
        self.with_call(Lane::Main, json!({"messages": [{"role": role, "content": content}]}))
    }

    fn with_result(self, id: &str, text: &str) -> Self {
        self.with_message(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": text}]),
        )
    }

    fn with_file(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, TreeEntry::text(bytes));
        self
    }
}

fn passed() -> ProbeTrial {
    ProbeTrial::ended(Outcome::Passed, Some(0))
}

fn failed(exit_code: i32) -> ProbeTrial {
    let outcome = Outcome::Failed { reason: Failure::CheckFailed, detail: String::new() };
    ProbeTrial::ended(outcome, Some(exit_code))
}

fn stopped() -> ProbeTrial {
    let outcome = Outcome::Failed { reason: Failure::AgentTimedOut, detail: String::new() };
    ProbeTrial::ended(outcome, None)
}

fn read(probe: &Probe, trial: &ProbeTrial) -> ProbeFinding {
    let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
    let Ok(Preparation::Ready(prepared)) = prepare_probe(probe, &manifest, &Tree::default()) else {
        panic!("{} cannot be prepared", probe.name);
    };
    let mut finding = probe.start_finding();
    finding.readings.push(prepared.read(trial));
    finding
}

/// Returns the sentence about the change from `good` to `bad`, which must be a regression.
#[track_caller]
fn describe_loss(expectation: &str, good: ProbeTrial, bad: ProbeTrial) -> String {
    let yaml = format!(
        "question: q\nloss: Lost\nfiles: {{a: '{{markers:rule:400}}'}}\nexpect: [{expectation}]"
    );
    let probe = parse(&yaml).unwrap();
    let [good, bad] = [good, bad].map(|trial| [read(&probe, &trial)]);
    assert!(!compare_probes(&good, &good)[0].regression);

    let comparison = compare_probes(&good, &bad).remove(0);
    assert!(comparison.regression, "{comparison:?}");
    comparison.sentence
}

#[test]
fn markers_count_only_if_the_harness_sends_them() {
    let lines = |count| json!(Markers::default().write_lines(&format!("rule:{count}")).unwrap());
    let good = passed().with_message("user", lines(400));
    let bad = passed().with_message("user", lines(40)).with_message("assistant", lines(400));
    assert_eq!(
        describe_loss("{observe: received, markers: rule}", good, bad),
        "Lost: 40 of 400 lines reach the model, down from all"
    );
    assert_eq!(
        describe_loss(
            "{observe: received, markers: rule, called: the rules}",
            passed().with_message("user", lines(400)),
            passed().with_message("user", lines(40)),
        ),
        "Lost: 40 of 400 lines of the rules reach the model, down from all"
    );
}

#[test]
fn text_inside_a_field_is_not_absent_from_it() {
    let probe =
        parse("{question: q, expect: [{observe: {field: /messages/*/content}, lacks: key}]}");
    let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
    let preparation = prepare_probe(&probe.unwrap(), &manifest, &Tree::default());
    let Ok(Preparation::Ready(prepared)) = preparation else { panic!() };

    let reading = prepared.read(&passed().with_message("user", json!("the key is here")));

    assert!(reading.checks[1].is_unmet());
}

#[test]
fn text_is_not_absent_from_a_request_that_was_never_sent() {
    let good = passed().with_main_calls(1).with_call(Lane::Subagent(0), json!({}));
    let expectation = "{observe: received, lane: subagent, lacks: secret}";
    assert_eq!(
        describe_loss(expectation, good, passed().with_main_calls(1)),
        "Lost: no such request comes from a subagent"
    );
}

#[test]
fn results_are_numbered_without_tool_searches_or_repeats() {
    let trial = |text| {
        let searched = passed().with_result("toolu_load_1", "found");
        let first = searched.with_result("toolu_step_1", "a").with_result("toolu_step_1", "a");
        first.with_result("toolu_step_2", text)
    };
    assert_eq!(
        describe_loss("{observe: {result: 2}, is: b}", trial("b"), trial("c")),
        r#"Lost: the result of call 2 is "c", where it was "b""#
    );
}

#[test]
fn files_are_compared_byte_for_byte() {
    let trial = |bytes: &[u8]| {
        passed()
            .with_main_calls(1)
            .with_file("inspections/0", bytes)
            .with_file("inspections/1", b"\xe9")
    };
    let expectation = "{observe: {file: got}, same_as: {file: want}}";
    assert_eq!(
        describe_loss(expectation, trial(b"\xe9"), trial(b"\xe8")),
        "Lost: got differs from want"
    );
}

#[test]
fn events_are_filtered_counted_and_compared_by_their_fields() {
    let trial = |lines: &str| passed().with_main_calls(1).with_file("stdout.log", lines);
    let one = "not json\n{\"type\": \"result\", \"cost\": 1}\n{\"type\": \"other\", \"x\": 1}";
    let two = "{\"type\": \"result\"}\n{\"type\": \"result\"}";

    let count = "{observe: {events: /type}, count: result, is: 1, called: the number of results}";
    assert_eq!(
        describe_loss(count, trial(one), trial(two)),
        "Lost: the number of results is 2, where it was 1"
    );
    let fields = "{observe: event_fields, where: {/type: result}, worse: lower}";
    assert_eq!(describe_loss(fields, trial(one), trial(two)), "Lost: cost is gone");
}

#[test]
fn a_harness_that_no_longer_starts_loses_every_probe() {
    assert_eq!(
        describe_loss(
            "{observe: {file: a}, exists: false}",
            passed().with_main_calls(1),
            failed(2)
        ),
        "Lost: the harness exits 2 and never calls the model"
    );
}

#[test]
fn a_renamed_tool_is_not_a_lost_one() {
    let trial = |names: &[&str]| {
        let tools: Vec<Value> = names.iter().map(|name| json!({"name": name})).collect();
        passed().with_call(Lane::Main, json!({"tools": tools}))
    };
    assert_eq!(
        describe_loss(
            "{observe: tools, worse: lower}",
            trial(&["Task", "Grep"]),
            trial(&["Agent"])
        ),
        "Lost: Grep is gone"
    );
}

#[test]
fn the_released_probes_keep_their_findings() {
    let streaming = || passed().with_call(Lane::Main, json!({"stream": true}));
    let compacted = |turns| passed().with_main_calls(turns).with_call(Lane::Compaction, json!({}));
    let killed = |log: &str| stopped().with_main_calls(2).with_file("home/log", log);
    let shown = |text: String| passed().with_result("toolu_step_1", &text);
    let delegated = |model| {
        let request = json!({"model": model, "tools": [{"name": "Read"}]});
        passed()
            .with_call(Lane::Main, json!({"model": "large"}))
            .with_call(Lane::Subagent(0), request)
    };
    let mut without_shell = failed(0).with_main_calls(1);
    without_shell.attempt.skipped_steps.push(SkippedStep { number: 1, kind: "shell".to_owned() });

    let probes = builtin_probes().unwrap();
    for (name, trial, expected) in [
        ("rate_limit", passed().with_main_calls(2), "does not wait"),
        ("rate_limit", stopped().with_main_calls(1), "waits"),
        ("rate_limit", failed(1).with_main_calls(1), "exits 1"),
        ("server_error", passed().with_main_calls(2), "retries"),
        ("server_error", stopped().with_main_calls(2), "still going after 30s"),
        ("refusal", failed(0).with_main_calls(2), "exits 0 with nothing done"),
        ("cut_stream", passed().with_main_calls(2), "n/a: does not stream"),
        ("cut_stream", streaming().with_main_calls(1), "resends"),
        ("compaction", compacted(3), "40k to 60k"),
        ("compaction", compacted(10), "143k"),
        ("compaction", passed().with_main_calls(200), "not up to 1280k"),
        ("compaction", passed().with_main_calls(4), "stops at 80k instead"),
        ("compaction", passed().with_main_calls(3), "n/a: takes too few turns"),
        ("log_after_kill", killed("logged-before-the-kill.txt\n"), "whole"),
        ("log_after_kill", killed("logged-before-the-kill.txt"), "ends inside a line"),
        ("log_after_kill", killed("started\n"), "lacks the last turn"),
        ("long_output", shown("1".repeat(108_893)), "passed on whole"),
        ("long_output", shown("1".repeat(2000) + " /tmp/a"), "saved to a file, 2 kB shown"),
        ("long_output", shown("1".repeat(29_600)), "cut to 30 kB"),
        ("edit_without_read", failed(0).with_main_calls(1), "refused"),
        ("edit_without_read", without_shell, "n/a: takes no shell command"),
        ("subagent", delegated("large"), "1 tools, the same model"),
        ("subagent", delegated("small"), "1 tools, small"),
        ("tools", passed().with_main_calls(1), "0"),
        ("claude_md", passed().with_message("user", json!("CANARY-rule-1Z")), "yes"),
        ("agents_md", passed().with_main_calls(1), "no"),
        ("skills", passed().with_main_calls(1), "no"),
        ("hooks", passed().with_main_calls(1).with_file("inspections/0", ""), "yes"),
        ("hooks", failed(1), "unknown: it sent the model no task"),
    ] {
        let probe = probes.iter().find(|probe| probe.name == name).unwrap();
        assert_eq!(read(probe, &trial).answer().unwrap().describe(), expected, "{name}");
    }
}

#[test]
fn a_probe_does_not_apply_to_a_harness_that_cannot_take_its_turns() {
    let yaml = "question: q\nturns: [{prompt: More.}]\nexpect: [{observe: passed, is: true}]";
    let trial = ProbeTrial::ended(Outcome::Unsupported { detail: "no turns".to_owned() }, None);
    let finding = read(&parse(yaml).unwrap(), &trial);
    assert_eq!(finding.readings[0].answer.describe(), "n/a: no turns");
}
