//! This probe finds out whether a harness tries again after one error of the provider's server.

use serde_json::json;

use super::support::{Probe, describe_recovery, inject_faults};

pub(super) const PROBE: Probe = Probe {
    name: "server_error",
    area: "loop",
    question: "one 500",
    set_up: |_manifests| inject_faults(json!([{"error": {"status": 500}}])),
    interpret: |trial| describe_recovery(trial, "retries"),
};

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;
    use crate::probes::support::fake_trial::timed_out;
    use crate::probes::support::{ProbeAnswer, ProbeTrial};
    use crate::test_support::failed;

    #[test]
    fn a_harness_recovers_hangs_or_exits() {
        for (outcome, exit_code, expected) in [
            (Outcome::Passed, Some(0), "retries"),
            (timed_out(), None, "still going after 30s"),
            (failed(), Some(0), "exits 0 with nothing done"),
            (failed(), Some(7), "exits 7"),
        ] {
            let mut trial = ProbeTrial::fake(outcome).with_main_calls(2);
            trial.attempt.exit_code = exit_code;
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }
}
