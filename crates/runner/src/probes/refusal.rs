//! This probe finds out what a harness does when the provider refuses every request.

use serde_json::json;

use super::support::{Probe, describe_recovery, inject_faults};

/// This is more calls than a harness is expected to make before the trial's timeout.
const REFUSED_CALLS: usize = 100;

pub(super) const PROBE: Probe = Probe {
    name: "refusal",
    area: "loop",
    question: "every call gets a 400",
    set_up: |_manifests| {
        inject_faults(vec![json!({"error": {"status": 400}}); REFUSED_CALLS].into())
    },
    interpret: |trial| describe_recovery(trial, "retries"),
};
