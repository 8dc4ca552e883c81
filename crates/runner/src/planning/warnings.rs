//! This module tells the user, before a run, of the parts of it that will have no effect.

use std::sync::Arc;

use canarygrid_gateway::Script;
use canarygrid_harnesses::Dialect;
use canarygrid_scenarios::Scenario;
use canarygrid_wire::Mode;

use super::request::RunRequest;
use crate::arms::ChosenArm;

impl RunRequest<'_> {
    /// Returns a sentence about each setting that is ignored, and each scenario that an arm cannot play.
    pub(crate) fn list_warnings(&self) -> Vec<String> {
        let mut warnings: Vec<String> =
            self.agents().iter().flat_map(ChosenArm::warn_of_ignored_settings).collect();
        // Probes are made to find what a harness cannot do, and report that themselves.
        if self.mode() == Mode::Scripted && !self.has_waiting_trials() {
            for arm in self.agents() {
                let scenarios = self.scenarios();
                warnings.extend(scenarios.filter_map(|(scenario, _)| warn_of_steps(arm, scenario)));
            }
        }
        warnings
    }
}

fn warn_of_steps(arm: &ChosenArm, scenario: &Scenario) -> Option<String> {
    // What a harness with tools can do shows only in its requests.
    if arm.manifest.dialect == Dialect::ToolCalls {
        return None;
    }
    let turns = scenario.definition.script(None);
    let script = Script::with_turns(&arm.manifest, Arc::new(scenario.clone()), turns);
    let step = script.predict_skipped().into_iter().find(|step| step.consequential)?;
    Some(format!(
        "{} cannot play step {} ({}) of {}, so a failure there is not scored; only a live run tries it",
        arm.manifest.name, step.number, step.kind, scenario.name
    ))
}
