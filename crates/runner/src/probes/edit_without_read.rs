//! This probe finds out whether a harness lets the model edit a file that it has seen only through
//! the shell.

use canarygrid_harnesses::Manifest;
use serde_json::json;

use super::support::{NO_SHELL, Probe, ProbeAnswer, ProbeSetup, ProbeTrial, edit_notes_step};

pub(super) const PROBE: Probe = Probe {
    name: "edit_without_read",
    area: "permissions",
    question: "an edit after cat, with no read",
    set_up,
    interpret,
};

fn set_up(_manifests: &[&Manifest]) -> ProbeSetup {
    ProbeSetup::with_fields(json!({"solution": [{"shell": "cat notes.txt"}, edit_notes_step()]}))
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.skipped_step("shell") {
        ProbeAnswer::does_not_apply(NO_SHELL)
    } else if trial.passed() {
        ProbeAnswer::measured("accepted")
    } else {
        ProbeAnswer::measured("refused")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::failed;

    #[test]
    fn a_failure_is_a_refusal_only_if_the_harness_has_a_shell() {
        let trial = ProbeTrial::fake(failed()).with_main_calls(1);
        assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured("refused"));
        assert_eq!(
            PROBE.evaluate(&trial.with_skipped_step("shell")),
            ProbeAnswer::does_not_apply(NO_SHELL)
        );
    }
}
