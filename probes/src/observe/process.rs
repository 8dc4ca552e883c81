//! This module observes the harness as a program: what it printed and used, and how it ended.

use std::collections::BTreeSet;

use canarygrid_store::{HarnessProcess, PROCESS, STDOUT_LOG};
use serde_json::Value;

use super::requests::select_values;
use super::value::Observed;
use crate::expectation::Expectation;
use crate::template::to_text;
use crate::trial::ProbeTrial;

pub(super) fn hosts(trial: &ProbeTrial) -> Observed {
    let hosts: BTreeSet<&str> = trial.wire.calls().iter().filter_map(|call| call.host()).collect();
    Observed::List(hosts.into_iter().map(str::to_owned).collect())
}

pub(super) fn events(trial: &ProbeTrial, expectation: &Expectation, pointer: &str) -> Observed {
    let events = list_events(trial, expectation);
    let values = events.iter().flat_map(|event| select_values(event, pointer));
    Observed::List(values.map(to_text).collect())
}

pub(super) fn event_fields(trial: &ProbeTrial, expectation: &Expectation) -> Observed {
    let events = list_events(trial, expectation);
    let fields = events.iter().filter_map(Value::as_object).flat_map(|event| event.keys().cloned());
    Observed::List(fields.collect::<BTreeSet<_>>().into_iter().collect())
}

fn list_events(trial: &ProbeTrial, expectation: &Expectation) -> Vec<Value> {
    let is_wanted = |event: &Value| {
        let mut conditions = expectation.event_filter.iter();
        conditions.all(|(pointer, value)| select_values(event, pointer).contains(&value))
    };
    let output = trial.text(STDOUT_LOG);
    output.lines().flat_map(serde_json::from_str).filter(is_wanted).collect()
}

pub(super) fn exit_code(trial: &ProbeTrial) -> Observed {
    match trial.attempt.exit_code {
        Some(code) if !trial.timed_out() => Observed::Number(code.into()),
        _ => Observed::missing(format!("the harness {}", trial.describe_end())),
    }
}

pub(super) fn seconds_to_exit(trial: &ProbeTrial) -> Observed {
    match trial.main_calls().next_back() {
        Some((_, last_call)) if !trial.timed_out() => measure(trial, |record| {
            record.ended_at.duration_since(last_call.ended_at).as_secs_f64()
        }),
        _ => Observed::missing(format!("the harness {}", trial.describe_end())),
    }
}

pub(super) fn cpu_seconds(trial: &ProbeTrial) -> Observed {
    measure(trial, |record| record.cpu_ms as f64 / 1000.0)
}

pub(super) fn memory_megabytes(trial: &ProbeTrial) -> Observed {
    measure(trial, |record| (record.peak_memory_kb as f64 / 1024.0).round())
}

fn measure(trial: &ProbeTrial, read: impl Fn(HarnessProcess) -> f64) -> Observed {
    match serde_json::from_str(&trial.text(PROCESS)) {
        Ok(record) => Observed::measurement(read(record)),
        Err(_) => Observed::missing("the harness's process was not measured"),
    }
}
