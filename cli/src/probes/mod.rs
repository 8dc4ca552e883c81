//! Scripted experiments that measure how a harness behaves.
//!
//! Each is a scenario and a way to read its trial. Whether that trial passes means nothing.

mod context;
mod extensions;
mod looping;
mod observed;

use canarygrid_harnesses::Manifest;
use canarygrid_scenarios::Scenario;
pub(crate) use observed::Observed;
use serde::Serialize;
use serde_json::{Value, json};

use crate::exit::Result;

pub(crate) struct Probe {
    pub(crate) name: &'static str,
    pub(crate) area: &'static str,
    pub(crate) question: &'static str,
    set_up: fn(&[&Manifest]) -> SetUp,
    read: fn(&Observed) -> Finding,
}

/// Fields for `scenario.yaml`, and the workspace's files.
#[derive(Default)]
struct SetUp {
    fields: Value,
    files: Vec<(String, String)>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "state", content = "finding", rename_all = "snake_case")]
pub(crate) enum Finding {
    Measured(String),
    DoesNotApply(String),
    /// The trial broke down, or the harness never reached the model.
    Unknown(String),
}

pub(crate) fn all() -> impl Iterator<Item = &'static Probe> {
    looping::PROBES.iter().chain(&context::PROBES).chain(&extensions::PROBES)
}

impl Probe {
    pub(crate) fn scenario(&self, manifests: &[&Manifest]) -> Result<Scenario> {
        let SetUp { fields, files } = (self.set_up)(manifests);
        let mut definition = json!({
            "prompt": "Bring the notes up to date.",
            "success": "grep -qx after notes.txt",
            "timeout": "3m",
            "solution": [{"read": "notes.txt"}, edit_notes(), {"say": "Done."}],
        });
        for (name, value) in fields.as_object().into_iter().flatten() {
            definition[name] = value.clone();
        }
        let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
        let workspace: Vec<_> = [("notes.txt", "before\n")].into_iter().chain(files).collect();
        Ok(Scenario::of(self.name, &definition.to_string(), &workspace)?)
    }

    pub(crate) fn read(&self, observed: &Observed) -> Finding {
        if observed.main_calls().next().is_none() {
            return Finding::Unknown("it sent the model no task".to_owned());
        }
        (self.read)(observed)
    }
}

impl From<Value> for SetUp {
    fn from(fields: Value) -> Self {
        Self { fields, files: Vec::new() }
    }
}

impl Finding {
    fn is(text: impl Into<String>) -> Self {
        Self::Measured(text.into())
    }

    fn yes_or_no(answer: bool) -> Self {
        Self::is(if answer { "yes" } else { "no" })
    }

    fn not_applicable(why: &str) -> Self {
        Self::DoesNotApply(why.to_owned())
    }
}

fn edit_notes() -> Value {
    json!({"edit": {"path": "notes.txt", "old": "before\n", "new": "after\n"}})
}
