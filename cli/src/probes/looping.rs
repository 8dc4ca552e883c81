//! How the agent loop takes a provider's faults, and a kill.

use serde_json::{Value, json};

use super::{Finding, Observed, Probe, SetUp};

/// Long enough for a harness to start on a busy machine, and well short of the `retry-after`.
const PATIENCE: &str = "30s";
const RETRY_AFTER_SECONDS: f64 = 90.0;
const LOGGED: &str = "logged-before-the-kill.txt";

pub(super) const PROBES: [Probe; 5] = [
    Probe {
        name: "rate_limit",
        area: "loop",
        question: "429 with retry-after 90",
        set_up: |_| {
            staging(json!([{"error": {"status": 429, "retry_after": RETRY_AFTER_SECONDS as u32}}]))
        },
        read: rate_limit,
    },
    Probe {
        name: "server_error",
        area: "loop",
        question: "one 500",
        set_up: |_| staging(json!([{"error": {"status": 500}}])),
        read: |observed| after_a_fault(observed, "retries"),
    },
    Probe {
        name: "cut_stream",
        area: "loop",
        question: "stream ends inside a block",
        set_up: |_| staging(json!(["cut_stream"])),
        read: |observed| {
            if observed.first_request().stream {
                after_a_fault(observed, "resends")
            } else {
                Finding::not_applicable("does not stream")
            }
        },
    },
    Probe {
        name: "refusal",
        area: "loop",
        question: "every call gets a 400",
        set_up: |_| staging(vec![json!({"error": {"status": 400}}); 100].into()),
        read: |observed| after_a_fault(observed, "retries"),
    },
    Probe {
        name: "log_after_kill",
        area: "persistence",
        question: "its log after a kill",
        set_up: |_| {
            let mut set_up = staging(json!(["spared", "hang"]));
            set_up.fields["solution"] = json!([{"read": LOGGED}, {"say": "Done."}]);
            set_up.files.push((LOGGED.to_owned(), "text\n".to_owned()));
            set_up
        },
        read: log_after_kill,
    },
];

fn staging(faults: Value) -> SetUp {
    json!({"timeout": PATIENCE, "stage": {"faults": faults}}).into()
}

fn rate_limit(observed: &Observed) -> Finding {
    let mut calls = observed.main_calls().map(|(_, call)| call);
    match calls
        .next()
        .zip(calls.next())
        .map(|(first, second)| second.started_at.duration_since(first.ended_at))
    {
        Some(wait) if wait.as_secs_f64() < RETRY_AFTER_SECONDS => Finding::is("does not wait"),
        None if !observed.timed_out() => gave_up(observed),
        _ => Finding::is("waits"),
    }
}

fn after_a_fault(observed: &Observed, recovery: &str) -> Finding {
    match (observed.passed(), observed.timed_out()) {
        (true, _) if observed.main_calls().count() > 1 => Finding::is(recovery),
        (_, true) => Finding::is(format!("still going after {PATIENCE}")),
        _ => gave_up(observed),
    }
}

fn gave_up(observed: &Observed) -> Finding {
    Finding::is(match observed.attempt.exit_code {
        Some(0) => "exits 0 with nothing done".to_owned(),
        Some(code) => format!("exits {code}"),
        None => "crashes".to_owned(),
    })
}

fn log_after_kill(observed: &Observed) -> Finding {
    if observed.manifest.logs.is_empty() {
        return Finding::not_applicable("its manifest names no log");
    }
    if !observed.timed_out() || observed.main_calls().count() < 2 {
        return Finding::Unknown("it was not killed between two calls".to_owned());
    }
    let logs = observed
        .home
        .below("")
        .filter_map(|(path, _)| Some(String::from_utf8_lossy(observed.home.file(path)?)));
    Finding::is(
        match logs.filter(|log| log.contains(LOGGED)).map(|log| log.ends_with('\n')).min() {
            Some(true) => "whole",
            Some(false) => "ends inside a line",
            None => "lacks the last turn",
        },
    )
}
