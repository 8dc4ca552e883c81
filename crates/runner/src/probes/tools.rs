//! This probe counts the tools that a harness offers to the model.

use super::support::{Probe, ProbeAnswer, ProbeSetup};

pub(super) const PROBE: Probe = Probe {
    name: "tools",
    area: "tools",
    question: "tools on offer",
    set_up: |_manifests| ProbeSetup::default(),
    interpret: |trial| ProbeAnswer::measured(trial.first_request().tools.len().to_string()),
};
