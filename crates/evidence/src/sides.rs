//! This module turns the arms of a stored run into the sides that `canarygrid-analysis` compares,
//! with their fingerprints, labels and probes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use canarygrid_analysis::{
    CacheTokens, CacheTokensByTrial, Fingerprint, Prices, ProbesByArm, Side,
};
use canarygrid_scenarios::Digest;
use canarygrid_store::{Arm, Bundle, PlannedScenario, Resources, Trial};
use rayon::prelude::*;
use serde_json::json;

use crate::error::Result;
use crate::run::{Run, build_noise_mask};
use crate::scenario_facts::ScenarioFacts;
use crate::stored_attempt::StoredAttempt;

const HARBOR_LABEL: &str =
    "Harbor tasks are graded beside whatever the agent left, which isolates less";

impl Run {
    /// Returns one side for each arm. A side's fingerprint in a scenario is that of its first
    /// result there.
    pub fn sides(&self, prices: &Prices) -> Result<Vec<Side>> {
        Ok(self.sides_with_cache_tokens(prices)?.0)
    }

    /// Does the same as [`Run::sides`], and also returns what each trial's cache read and wrote.
    pub(crate) fn sides_with_cache_tokens(
        &self,
        prices: &Prices,
    ) -> Result<(Vec<Side>, CacheTokensByTrial)> {
        let cache_tokens = Mutex::new(CacheTokensByTrial::default());
        // A worker of the first release simulates no cache, and may have run any of the trials.
        let is_simulated: HashMap<&String, AtomicBool> =
            self.plan.arms.iter().map(|arm| (&arm.name, AtomicBool::new(true))).collect();
        let rows = self.measure_trials(prices, |row, transcript| {
            is_simulated[&row.arm].fetch_and(transcript.has_simulated_cache(), Ordering::Relaxed);
            if let Some(tokens) = CacheTokens::of(transcript, row.mode) {
                cache_tokens.lock().unwrap_or_else(PoisonError::into_inner).insert(row, tokens);
            }
        })?;
        // The rows come arm by arm, so the sides are in the order of the plan's arms.
        let mut sides = Side::group(rows);

        let Resources { cpus, memory_mb, processes } = self.plan.resources;
        for (side, arm) in sides.iter_mut().zip(&self.plan.arms) {
            side.resources = Some(format!("{cpus} cpus, {memory_mb} MB, {processes} processes"));
            side.run = Some(self.plan.id.to_string());
            side.labels.extend(self.list_labels(arm));
            side.mark_set_up(&digest_set_up(arm));
            if let Some(harness) = &arm.manifest.extends {
                side.mark_as_extending(harness);
            }
            side.set_simulated_cache(is_simulated[&arm.name].load(Ordering::Relaxed));
            if arm.manifest.active_direct_route().is_some() {
                side.mark_as_direct();
            }
        }

        self.add_scenario_facts(&mut sides)?;
        Ok((sides, cache_tokens.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Gives each side its fingerprints, and each trial its scenario's aliases.
    fn add_scenario_facts(&self, sides: &mut [Side]) -> Result<()> {
        let scenarios = self.plan.scenarios.par_iter().map(|planned| self.read_scenario(planned));
        let scenarios: Vec<_> =
            self.folder.read_in_parallel(|| scenarios.collect::<Result<_>>())?;

        let mut aliases = HashMap::new();
        for (planned, (facts, fingerprints)) in self.plan.scenarios.iter().zip(scenarios) {
            for (side, fingerprint) in sides.iter_mut().zip(fingerprints) {
                side.fingerprints.extend(fingerprint.map(|found| (planned.name.clone(), found)));
                if facts.is_harbor_task {
                    side.labels.insert(HARBOR_LABEL.to_owned());
                }
            }
            aliases.insert(&planned.name, facts.aliases);
        }
        for trial in sides.iter_mut().flat_map(|side| &mut side.trials) {
            trial.add_scenario_aliases(&aliases[&trial.scenario]);
        }
        Ok(())
    }

    /// Returns the facts of a scenario, and each arm's fingerprint in it.
    fn read_scenario(
        &self,
        planned: &PlannedScenario,
    ) -> Result<(ScenarioFacts, Vec<Option<Fingerprint>>)> {
        let facts = self.scenario_facts(planned)?;
        let mut fingerprints = Vec::new();
        for arm in &self.plan.arms {
            fingerprints.push(match self.results(&arm.name, &planned.name).next().transpose()? {
                Some((_, result)) => self.take_fingerprint(&result, arm, &facts.prompt)?,
                None => None,
            });
        }
        Ok((facts, fingerprints))
    }

    /// Returns what the probes found on the arms. It is empty if the run was not asked to have them.
    pub fn probes(&self) -> Result<ProbesByArm> {
        Ok(self.folder.probes().latest()?.unwrap_or_default())
    }

    /// Returns the fingerprint of one trial. Returns `None` if the trial has no result, or if its
    /// harness sent the model no task.
    pub fn fingerprint(&self, trial: &Trial) -> Result<Option<Fingerprint>> {
        let Some(result) = self.read_result(trial)? else { return Ok(None) };
        let Some(arm) = self.plan.arm(&trial.arm) else { return Ok(None) };
        let Some(planned) = self.plan.scenario(&trial.scenario) else { return Ok(None) };
        self.take_fingerprint(&result, arm, &self.scenario_facts(planned)?.prompt)
    }

    fn take_fingerprint(
        &self,
        result: &StoredAttempt,
        arm: &Arm,
        prompt: &str,
    ) -> Result<Option<Fingerprint>> {
        let mask = build_noise_mask(arm);
        let fingerprint = Fingerprint::take(&result.wire()?, prompt, self.plan.mode, &mask);

        let renamed_tools = arm.manifest.steps.all().filter(|tool| !tool.aliases.is_empty());
        let aliases = renamed_tools.map(|tool| tool.names().map(String::from).collect()).collect();
        Ok(fingerprint.map(|fingerprint| fingerprint.with_tool_aliases(aliases)))
    }

    /// Returns the caveats that must be shown with an arm's numbers.
    fn list_labels(&self, arm: &Arm) -> Vec<String> {
        let mut labels = Vec::new();
        if arm.manifest.bypasses_gateway {
            labels.push(format!(
                "{} is live-only and transcript-only: its figures are its own report",
                arm.name
            ));
        }
        if let Some(platform) = arm.manifest.platform {
            labels.push(format!("{} runs on {platform}", arm.name));
        }
        let launch = &arm.manifest.arm_launch;
        if !launch.is_empty() {
            labels.push(format!("{} runs with {}", arm.name, launch.describe()));
        }
        if let Some(judge) = &self.plan.graders.judge {
            labels.push(format!("success is in part model-labelled, by {}", judge.model));
        }
        labels
    }
}

/// Names all that decides how an arm behaves, apart from its harness's version, its model and its route.
fn digest_set_up(arm: &Arm) -> String {
    let mut manifest = arm.manifest.clone();
    (manifest.version, manifest.route, manifest.direct) = (None, None, None);
    let program = arm.bundle.as_ref().filter(|bundle| matches!(bundle, Bundle::Files(_)));
    let content = json!([manifest, program, arm.overlay, arm.provider]);
    format!("{:.12}", Digest::of(content.to_string().as_bytes()))
}
