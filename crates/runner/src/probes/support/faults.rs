//! This module serves the probes that make the provider fail, and then see how the harness reacts.

use serde_json::{Value, json};

use super::definition::{ProbeAnswer, ProbeSetup};
use super::trial::ProbeTrial;

/// This is long enough for a harness to start on a busy machine. It must stay well below the wait
/// that the `rate_limit` probe asks for.
const TIMEOUT: &str = "30s";

/// Returns a set-up in which the scripted model answers its first calls with `faults`, in order.
pub(crate) fn inject_faults(faults: Value) -> ProbeSetup {
    ProbeSetup::with_fields(json!({"timeout": TIMEOUT, "stage": {"faults": faults}}))
}

/// Describes what the harness did after a fault. `recovery` is the word for trying again with success.
pub(crate) fn describe_recovery(trial: &ProbeTrial, recovery: &str) -> ProbeAnswer {
    if trial.passed() && trial.main_calls().count() > 1 {
        ProbeAnswer::measured(recovery)
    } else if trial.timed_out() {
        ProbeAnswer::measured(format!("still going after {TIMEOUT}"))
    } else {
        describe_exit(trial)
    }
}

/// Describes how a harness that gave up ended.
pub(crate) fn describe_exit(trial: &ProbeTrial) -> ProbeAnswer {
    match trial.attempt.exit_code {
        Some(0) => ProbeAnswer::measured("exits 0 with nothing done"),
        Some(code) => ProbeAnswer::measured(format!("exits {code}")),
        None => ProbeAnswer::measured("crashes"),
    }
}
