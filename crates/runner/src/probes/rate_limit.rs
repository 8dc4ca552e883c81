//! This probe finds out whether a harness waits when the provider tells it to.

use canarygrid_harnesses::Manifest;
use serde_json::json;

use super::support::{Probe, ProbeAnswer, ProbeSetup, ProbeTrial, describe_exit, inject_faults};

const RETRY_AFTER_SECONDS: i64 = 90;

pub(super) const PROBE: Probe = Probe {
    name: "rate_limit",
    area: "loop",
    question: "429 with retry-after 90",
    set_up,
    interpret,
};

fn set_up(_manifests: &[&Manifest]) -> ProbeSetup {
    inject_faults(json!([{"error": {"status": 429, "retry_after": RETRY_AFTER_SECONDS}}]))
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    let mut calls = trial.main_calls().map(|(_, call)| call);
    if let (Some(refused), Some(retry)) = (calls.next(), calls.next()) {
        let waited = retry.started_at.duration_since(refused.ended_at).as_secs();
        ProbeAnswer::measured(if waited < RETRY_AFTER_SECONDS { "does not wait" } else { "waits" })
    } else if trial.timed_out() {
        // The trial's timeout is shorter than the wait, so a harness that obeys is killed first.
        ProbeAnswer::measured("waits")
    } else {
        describe_exit(trial)
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;
    use crate::probes::support::fake_trial::timed_out;
    use crate::test_support::failed;

    #[test]
    fn a_harness_retries_too_soon_waits_or_gives_up() {
        for (outcome, calls, expected) in [
            (Outcome::Passed, 2, "does not wait"),
            (timed_out(), 1, "waits"),
            (failed(), 1, "crashes"),
        ] {
            let trial = ProbeTrial::fake(outcome).with_main_calls(calls);
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }
}
