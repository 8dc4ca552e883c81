//! This module builds the wire logs and the sides that the tests compare.

use canarygrid_analysis::*;
use canarygrid_wire::{Call, Lane, Mode, Spend, Usage, UsageSource, WireLog};
use jiff::Timestamp;
use serde_json::{Value, json};

/// Returns a log with one successful call for each lane and body. A body with `input` is sent as
/// a Responses request, and any other as a Messages request.
pub(crate) fn build_log(calls: &[(Lane, Value)]) -> WireLog {
    let mut log = WireLog::default();
    for (lane, body) in calls {
        log.push(build_call(*lane, body), body);
    }
    log
}

pub(crate) fn build_call(lane: Lane, body: &Value) -> Call {
    let usage = Usage { uncached_input: 2000, output: 10, ..Usage::default() };
    Call {
        method: "POST".into(),
        target: if body.get("input").is_some() { "/v1/responses" } else { "/v1/messages" }.into(),
        headers: Default::default(),
        lane: Some(lane),
        started_at: Timestamp::UNIX_EPOCH,
        ended_at: Timestamp::UNIX_EPOCH,
        status: Some(200),
        response: String::new(),
        fault: None,
        spend: Some(Spend { usage, source: UsageSource::Wire }),
    }
}

pub(crate) fn take_log(log: &WireLog, mode: Mode) -> Fingerprint {
    Fingerprint::take(log, "the task", mode, &Mask::default()).unwrap()
}

/// Returns the fingerprint of a scripted trial that has only a main lane.
pub(crate) fn take(bodies: &[Value]) -> Fingerprint {
    let calls: Vec<_> = bodies.iter().map(|body| (Lane::Main, body.clone())).collect();
    take_log(&build_log(&calls), Mode::Scripted)
}

/// Returns the three requests of a conversation. `edit` is given each with its position.
pub(crate) fn converse(edit: impl Fn(usize, &mut Value)) -> Vec<Value> {
    let mut messages =
        vec![json!({"role": "user", "content": [{"type": "text", "text": "the task"}]})];
    let mut requests = Vec::new();
    for position in 0..3 {
        let mut request = json!({"model": "large", "system": "Work.", "messages": messages});
        edit(position, &mut request);
        requests.push(request);

        let id = position.to_string();
        let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": "ok"});
        messages.push(json!({"role": "assistant", "content": [call]}));
        messages.push(json!({"role": "user", "content": [result]}));
    }
    requests
}

pub(crate) fn list_paths(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
    diff(before, after).iter().map(FingerprintChange::path).collect()
}

/// Returns a side with one passed trial for each fingerprint, each in a scenario of its own.
pub(crate) fn build_side(fingerprints: &[&Fingerprint]) -> Side {
    let mut side = Side::new("arm", Vec::new());
    for (number, &fingerprint) in fingerprints.iter().enumerate() {
        let scenario = format!("task{number}");
        let row = TrialRow::new("arm", &scenario, 1);
        side.trials.push(TrialRow { status: Status::Passed, mode: Mode::Scripted, ..row });
        side.fingerprints.insert(scenario, fingerprint.clone());
    }
    side
}

pub(crate) fn compare(before: &Side, after: &Side, policy: &Policy) -> Comparison {
    judge([(before, after)], policy).comparisons.remove(0)
}

/// Returns why the default gate blocks, without the advice on how to accept each change.
#[track_caller]
pub(crate) fn list_blocks(before: &Fingerprint, after: &Fingerprint) -> Vec<String> {
    let comparison = compare(&build_side(&[before]), &build_side(&[after]), &Policy::default());
    let expected = if comparison.reasons.is_empty() { Verdict::Pass } else { Verdict::Regression };
    assert_eq!(comparison.verdict, expected, "{:?}", comparison.reasons);
    comparison
        .reasons
        .iter()
        .map(|reason| reason.split("; to accept").next().unwrap().into())
        .collect()
}
