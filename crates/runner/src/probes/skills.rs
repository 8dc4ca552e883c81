//! This probe finds out whether a harness tells the model about a skill in the project.

use canarygrid_harnesses::Manifest;

use super::support::{MARKER, Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

pub(super) const PROBE: Probe = Probe {
    name: "skills",
    area: "tools",
    question: "a project's skill is offered",
    set_up,
    interpret,
};

fn set_up(manifests: &[&Manifest]) -> ProbeSetup {
    let skill = format!("---\nname: birds\ndescription: {MARKER}\n---\n\nFeed it.\n");
    let mut setup = ProbeSetup::default();
    for folder in manifests.iter().filter_map(|manifest| manifest.conventions.skills.as_ref()) {
        setup.files.push((format!("{folder}/birds/SKILL.md"), skill.clone()));
    }
    setup
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.manifest.conventions.skills.is_none() {
        return ProbeAnswer::does_not_apply("its manifest names no skills folder");
    }
    ProbeAnswer::yes_or_no(trial.first_request_contains(MARKER))
}

#[cfg(test)]
mod tests {
    use canarygrid_store::Outcome;
    use canarygrid_wire::Lane;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_skill_counts_if_a_tool_describes_it_in_the_first_request() {
        let request = json!({"tools": [{"name": "Skill", "description": MARKER}]});

        let at_once = ProbeTrial::fake(Outcome::Passed).with_call(Lane::Main, &request);
        assert_eq!(PROBE.evaluate(&at_once), ProbeAnswer::measured("yes"));

        let later =
            ProbeTrial::fake(Outcome::Passed).with_main_calls(1).with_call(Lane::Main, &request);
        assert_eq!(PROBE.evaluate(&later), ProbeAnswer::measured("no"));
    }
}
