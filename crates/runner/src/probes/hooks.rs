//! This probe finds out whether a harness runs a project's hook around an edit. The hook creates a
//! file, and the trial passes if that file exists.

use canarygrid_harnesses::{Manifest, fill_template};
use serde_json::json;

use super::support::{Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

pub(super) const PROBE: Probe =
    Probe { name: "hooks", area: "hooks", question: "a project's hook fires", set_up, interpret };

fn set_up(manifests: &[&Manifest]) -> ProbeSetup {
    let mut setup = ProbeSetup::with_fields(json!({"success": "test -f fired"}));
    for (path, template) in manifests.iter().flat_map(|manifest| &manifest.conventions.hooks) {
        if let Some(text) = fill_template(template, &[("command", Some("touch fired"))]) {
            setup.files.push((path.clone(), text));
        }
    }
    setup
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    if trial.manifest.conventions.hooks.is_empty() {
        return ProbeAnswer::does_not_apply("its manifest names no hooks");
    }
    ProbeAnswer::yes_or_no(trial.passed())
}
