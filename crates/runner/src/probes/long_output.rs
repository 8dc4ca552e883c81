//! This probe finds out how much of a shell command's long output a harness shows to the model.

use serde_json::json;

use super::support::{NO_SHELL, Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

const COMMAND: &str = "seq 1 20000";
/// The command prints this many bytes, without its last line break.
const OUTPUT_BYTES: usize = 108_893;

pub(super) const PROBE: Probe = Probe {
    name: "long_output",
    area: "context",
    question: "106 kB of shell output",
    set_up: |_manifests| ProbeSetup::with_fields(json!({"solution": [{"shell": COMMAND}]})),
    interpret,
};

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    let Some(result) = trial.last_tool_result() else {
        return ProbeAnswer::does_not_apply(NO_SHELL);
    };
    let shown = &result.content;
    let rounded_kilobytes = (shown.len() + 500) / 1000;
    let mentions_a_path = shown.split_whitespace().any(|word| word.starts_with('/'));

    if shown.len() >= OUTPUT_BYTES {
        ProbeAnswer::measured("passed on whole")
    } else if mentions_a_path {
        ProbeAnswer::measured(format!("saved to a file, {rounded_kilobytes} kB shown"))
    } else {
        ProbeAnswer::measured(format!("cut to {rounded_kilobytes} kB"))
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;
    use canarygrid_wire::Lane;

    use super::*;

    #[test]
    fn output_is_passed_on_saved_or_cut() {
        for (shown, expected) in [
            ("1".repeat(OUTPUT_BYTES), "passed on whole"),
            (format!("{} see /tmp/output", "1".repeat(2000)), "saved to a file, 2 kB shown"),
            ("1".repeat(29_600), "cut to 30 kB"),
        ] {
            let result = json!({"type": "tool_result", "tool_use_id": "1", "content": shown});
            let request = json!({"messages": [{"role": "user", "content": [result]}]});
            let trial = ProbeTrial::fake(Outcome::Passed).with_call(Lane::Main, &request);
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }
}
