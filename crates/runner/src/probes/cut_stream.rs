//! This probe finds out whether a harness sends its request again when a streamed reply breaks off.

use serde_json::json;

use super::support::{Probe, ProbeAnswer, ProbeTrial, describe_recovery, inject_faults};

pub(super) const PROBE: Probe = Probe {
    name: "cut_stream",
    area: "loop",
    question: "stream ends inside a block",
    set_up: |_manifests| inject_faults(json!(["cut_stream"])),
    interpret,
};

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.first_request().stream {
        describe_recovery(trial, "resends")
    } else {
        ProbeAnswer::does_not_apply("does not stream")
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;
    use canarygrid_wire::Lane;

    use super::*;

    #[test]
    fn only_a_harness_that_streams_is_measured() {
        let plain = ProbeTrial::fake(Outcome::Passed).with_main_calls(2);
        assert_eq!(PROBE.evaluate(&plain), ProbeAnswer::does_not_apply("does not stream"));

        let streaming = ProbeTrial::fake(Outcome::Passed)
            .with_call(Lane::Main, &json!({"stream": true}))
            .with_main_calls(1);
        assert_eq!(PROBE.evaluate(&streaming), ProbeAnswer::measured("resends"));
    }
}
