//! This module keeps the little that a report needs of a scenario, so that no report has to unpack a
//! large workspace.

use canarygrid_scenarios::{Digest, Scenario};
use canarygrid_store::{PlannedScenario, RunFolder, StoreError};
use serde_json::json;

use crate::error::Result;
use crate::run::Run;
use crate::stored_trial::list_scenario_aliases;

const FORMAT: u32 = 1;

/// These facts about a scenario follow from its files.
pub struct ScenarioFacts {
    pub(crate) prompt: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) is_harbor_task: bool,
}

impl ScenarioFacts {
    /// Works the facts out, which reads all the scenario's files.
    pub fn of(scenario: &Scenario) -> Result<Self> {
        Ok(Self {
            prompt: scenario.definition.prompt.clone(),
            aliases: list_scenario_aliases(scenario)?,
            is_harbor_task: scenario.harbor.is_some(),
        })
    }

    /// Stores the facts among a run's derived files. `files` is the digest of the scenario's files.
    pub fn keep(&self, folder: &RunFolder, files: &Digest) -> std::result::Result<(), StoreError> {
        let stored = json!([FORMAT, self.prompt, self.aliases, self.is_harbor_task]);
        folder.put_derived(&name_file(files), stored.to_string().as_bytes())
    }
}

impl Run {
    /// Returns the facts that were kept, or else works them out from the scenario's files.
    pub(crate) fn scenario_facts(&self, planned: &PlannedScenario) -> Result<ScenarioFacts> {
        let stored = self.folder.derived(&name_file(&planned.files))?.unwrap_or_default();
        match serde_json::from_slice(&stored) {
            Ok((FORMAT, prompt, aliases, is_harbor_task)) => {
                Ok(ScenarioFacts { prompt, aliases, is_harbor_task })
            }
            _ => ScenarioFacts::of(&self.scenario(planned)?),
        }
    }
}

fn name_file(files: &Digest) -> String {
    format!("scenario-{files}.json")
}
