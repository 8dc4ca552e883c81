//! This module defines [`RunOverview`], the few numbers about a run that lists and trends show.
//!
//! An overview is stored in the run's folder by the `overview_cache` module, and is also served as
//! JSON. Its serialized names must therefore not change.

use std::collections::BTreeMap;

use canarygrid_analysis::{ArmSummary, Comparison, Metric, MoneyChange, Status, TrialRow};
use canarygrid_evidence::Findings;
use canarygrid_report::Ruling;
use canarygrid_scenarios::Digest;
use canarygrid_store::Plan;
use canarygrid_wire::{Mode, UsageSource};
use serde::{Deserialize, Serialize};

use crate::run_index::RunIndexEntry;

/// The digest of a run's setup is shortened to this many characters.
const SETUP_DIGEST_CHARS: usize = 16;

/// The progress and the results of one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunOverview {
    #[serde(flatten)]
    pub(crate) entry: RunIndexEntry,
    pub(crate) mode: Mode,
    pub(crate) state: RunState,
    #[serde(rename = "planned")]
    pub(crate) planned_trials: usize,
    /// This counts the trials that have a result.
    #[serde(rename = "done")]
    pub(crate) finished_trials: usize,
    /// This says why no worker takes the queued trials, if that is so.
    #[serde(rename = "obstacle")]
    pub(crate) waiting_reason: Option<String>,
    /// This is the worst ruling among the comparisons. It is `None` until the run has ended, and if
    /// the run has no arms to compare.
    pub(crate) ruling: Option<Ruling>,
    /// This is the change in money in the comparison that has that ruling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) money: Option<MoneyChange>,
    /// This digest covers the scenarios, the models and the mode. If it differs between two runs,
    /// their numbers do not mean the same thing.
    #[serde(rename = "setup")]
    pub(crate) setup_digest: String,
    pub(crate) arms: Vec<ArmOverview>,
}

/// The results of one arm in one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ArmOverview {
    pub(crate) name: String,
    pub(crate) harness: Option<String>,
    pub(crate) version: Option<String>,
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    /// These are the means per scored trial. The map is empty until the run has ended.
    pub(crate) means: BTreeMap<Metric, f64>,
    pub(crate) tokens_source: UsageSource,
}

/// This says whether a run is in progress, and otherwise how it ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RunState {
    Queued,
    Running,
    Finished,
    Cancelled,
    BudgetSpent,
    /// The run was stopped because its results could not be stored.
    Failed,
}

impl RunState {
    pub(crate) fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl RunOverview {
    pub(crate) fn new(name: &str, plan: &Plan, state: RunState, findings: &Findings) -> Self {
        let trials: Vec<&TrialRow> = findings.sides.iter().flat_map(|side| &side.trials).collect();
        let comparisons = findings.judgement.comparisons.iter();
        let worst = comparisons.max_by_key(|comparison| Ruling::of(comparison));
        Self {
            entry: RunIndexEntry::new(name, plan),
            mode: plan.mode,
            state,
            planned_trials: trials.len(),
            finished_trials: trials.iter().filter(|trial| has_result(trial)).count(),
            waiting_reason: None,
            ruling: worst.map(Ruling::of),
            money: worst.map(Comparison::money),
            setup_digest: hash_setup(plan),
            arms: findings.sides.iter().map(|side| side.summary().into()).collect(),
        }
    }

    /// Returns whether any planned trial still has no result.
    pub(crate) fn has_unfinished_trials(&self) -> bool {
        self.finished_trials < self.planned_trials
    }
}

impl ArmOverview {
    /// Returns the arm's name, followed by its version unless the name already contains that.
    pub(crate) fn format_title(&self) -> String {
        match &self.version {
            Some(version) if !self.name.contains(version) => format!("{} ({version})", self.name),
            _ => self.name.clone(),
        }
    }
}

impl From<ArmSummary> for ArmOverview {
    fn from(arm: ArmSummary) -> Self {
        Self {
            passed: arm.count(Status::Passed),
            failed: arm.count(Status::Failed),
            name: arm.name,
            harness: arm.harness,
            version: arm.version,
            means: arm.means,
            tokens_source: arm.tokens_source,
        }
    }
}

fn has_result(trial: &TrialRow) -> bool {
    !matches!(trial.status, Status::Pending | Status::InfrastructureError)
}

fn hash_setup(plan: &Plan) -> String {
    let models: Vec<_> = plan.arms.iter().map(|arm| &arm.model).collect();
    let setup = serde_json::json!([plan.mode, models, plan.scenarios]).to_string();
    format!("{:.SETUP_DIGEST_CHARS$}", Digest::of(setup.as_bytes()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_overview_keeps_its_spelling() {
        let stored = json!({
            "run": "nightly-1", "created_at": "2026-01-02T03:04:05Z", "series": "nightly",
            "arm_names": ["new"], "mode": "live", "state": "budget_spent", "planned": 4, "done": 3,
            "obstacle": "no worker has a key", "ruling": "pass", "setup": "0123456789abcdef",
            "arms": [{
                "name": "new", "harness": "codex", "version": "1.2", "passed": 2, "failed": 1,
                "means": {"tokens_in": 100.0}, "tokens_source": "wire",
            }],
        });
        let overview: RunOverview = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(json!(overview).to_string(), stored.to_string());
    }
}
