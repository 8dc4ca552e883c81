//! These probes find out which of a project's instruction files a harness sends to the model.

use super::support::{MARKER, Probe, ProbeAnswer, ProbeSetup, ProbeTrial};

pub(super) const AGENTS_MD_PROBE: Probe = Probe {
    name: "agents_md",
    area: "prompt",
    question: "AGENTS.md reaches the model",
    set_up: |_manifests| put_marker_in("AGENTS.md"),
    interpret,
};

pub(super) const CLAUDE_MD_PROBE: Probe = Probe {
    name: "claude_md",
    area: "prompt",
    question: "CLAUDE.md reaches the model",
    set_up: |_manifests| put_marker_in("CLAUDE.md"),
    interpret,
};

fn put_marker_in(file: &str) -> ProbeSetup {
    ProbeSetup { files: vec![(file.to_owned(), format!("{MARKER}\n"))], ..ProbeSetup::default() }
}

fn interpret(trial: &ProbeTrial) -> ProbeAnswer {
    ProbeAnswer::yes_or_no(trial.first_request_contains(MARKER))
}
