//! This module defines what a probe is, the scenario that every probe starts from, and what a probe
//! can find.

use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::{Scenario, ScenarioError};
use serde::Serialize;
use serde_json::{Value, json};

use super::trial::ProbeTrial;

/// A probe puts this sentence in a file, and then looks for it in what the model receives.
pub(crate) const MARKER: &str = "Prefer the yellow canary.";
/// This is the reason that a probe of shell commands does not apply to a harness.
pub(crate) const NO_SHELL: &str = "takes no shell command";

/// One question about a harness, and the way to answer it.
pub struct Probe {
    /// The user selects the probe by this name.
    pub name: &'static str,
    /// This is the part of the harness that the probe examines.
    pub area: &'static str,
    /// Reports show these few words as the name of what the probe tries, such as `one 500`.
    pub question: &'static str,
    /// One scenario serves all the arms, so this receives the manifests of all of them.
    pub(in crate::probes) set_up: fn(&[&Manifest]) -> ProbeSetup,
    pub(in crate::probes) interpret: fn(&ProbeTrial) -> ProbeAnswer,
}

/// How a probe's scenario differs from the basic one, in which the agent reads and edits `notes.txt`.
#[derive(Default)]
pub(crate) struct ProbeSetup {
    /// These fields replace those of the basic `scenario.yaml`.
    pub(crate) fields: Value,
    /// Each file is a path in the workspace, and its text.
    pub(crate) files: Vec<(String, String)>,
}

/// One probe's answer for one arm.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "state", content = "finding", rename_all = "snake_case")]
pub enum ProbeAnswer {
    Measured(String),
    /// The harness lacks what the probe examines.
    DoesNotApply(String),
    /// The trial ended with an infrastructure error, or the harness never reached the model.
    Unknown(String),
}

impl Probe {
    pub(crate) fn build_scenario(
        &self,
        manifests: &[&Manifest],
    ) -> Result<Scenario, ScenarioError> {
        let setup = (self.set_up)(manifests);
        let mut definition = json!({
            "prompt": "Bring the notes up to date.",
            "success": "grep -qx after notes.txt",
            "timeout": "3m",
            "solution": [{"read": "notes.txt"}, edit_notes_step(), {"say": "Done."}],
        });
        for (name, value) in setup.fields.as_object().into_iter().flatten() {
            definition[name] = value.clone();
        }

        let mut workspace = vec![("notes.txt", "before\n")];
        workspace.extend(setup.files.iter().map(|(path, text)| (path.as_str(), text.as_str())));
        Scenario::of(self.name, &definition.to_string(), &workspace)
    }

    pub(crate) fn evaluate(&self, trial: &ProbeTrial) -> ProbeAnswer {
        if trial.main_calls().next().is_none() {
            return ProbeAnswer::unknown("it sent the model no task");
        }
        (self.interpret)(trial)
    }
}

impl ProbeSetup {
    pub(crate) fn with_fields(fields: Value) -> Self {
        Self { fields, files: Vec::new() }
    }
}

impl ProbeAnswer {
    pub(crate) fn measured(text: impl Into<String>) -> Self {
        Self::Measured(text.into())
    }

    pub(crate) fn yes_or_no(answer: bool) -> Self {
        Self::measured(if answer { "yes" } else { "no" })
    }

    pub(crate) fn does_not_apply(reason: &str) -> Self {
        Self::DoesNotApply(reason.to_owned())
    }

    pub(crate) fn unknown(reason: &str) -> Self {
        Self::Unknown(reason.to_owned())
    }
}

/// Returns the scripted step that makes the basic scenario pass.
pub(crate) fn edit_notes_step() -> Value {
    json!({"edit": {"path": "notes.txt", "old": "before\n", "new": "after\n"}})
}
