//! This probe finds out how many tools, and which model, a harness gives to a subagent.

use canarygrid_harnesses::Manifest;
use canarygrid_wire::Lane;
use serde_json::json;

use super::support::{Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

pub(super) const PROBE: Probe =
    Probe { name: "subagent", area: "subagents", question: "a subagent gets", set_up, interpret };

fn set_up(_manifests: &[&Manifest]) -> ProbeSetup {
    ProbeSetup::with_fields(json!({"solution": [{"delegate": "Count the lines of every file."}]}))
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.skipped_step("delegate") {
        return ProbeAnswer::does_not_apply("offers no subagent");
    }
    let first_call =
        trial.wire.calls().iter().position(|call| matches!(call.lane, Some(Lane::Subagent(_))));
    let Some(request) = first_call.and_then(|index| trial.wire.request(index)) else {
        return ProbeAnswer::measured("no call to the model");
    };

    let is_same_model = request.model == trial.first_request().model;
    let model = if is_same_model { "the same model" } else { &request.model };
    ProbeAnswer::measured(format!("{} tools, {model}", request.tools.len()))
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;

    use super::*;

    #[test]
    fn the_model_of_a_subagent_is_named_only_if_it_differs() {
        for (model, expected) in [("large", "1 tools, the same model"), ("small", "1 tools, small")]
        {
            let trial = ProbeTrial::fake(Outcome::Passed)
                .with_call(Lane::Main, &json!({"model": "large"}))
                .with_call(
                    Lane::Subagent(0),
                    &json!({"model": model, "tools": [{"name": "Read"}]}),
                );
            assert_eq!(PROBE.evaluate(&trial), ProbeAnswer::measured(expected));
        }
    }
}
