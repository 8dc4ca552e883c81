//! This module estimates what a live run will cost, before any of its trials starts.

use canarygrid_store::{Arm, Plan, RunFolder, RunOptions, StoreError};
use canarygrid_wire::{Charge, Usage};

/// This is close to the mean of the public short tasks that docs/gate.md credits: 180,000 input
/// tokens, of which 85% come from the cache.
const SHORT_TASK: Usage =
    Usage { uncached_input: 0, cache_read: 153_000, cache_write: 27_000, output: 1200 };

/// What the trials that a live run has left may cost.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Estimate {
    /// This counts the trials that have no result. A gate may stop before it has run them all.
    pub trials: u32,
    /// This leaves out the arms in `unpriced_arms`.
    pub usd: f64,
    /// This is true if some arm has no finished trial, so that a short task stood in for its own.
    pub assumes_short_tasks: bool,
    /// The cost of these arms is unknown.
    pub unpriced_arms: Vec<String>,
    /// The run stops when it has spent this much.
    pub budget_usd: Option<f64>,
}

impl Estimate {
    /// Estimates each arm's trials from those that it has finished in `folder`, if there are any.
    pub(crate) fn of_remaining_trials(
        folder: &RunFolder,
        plan: &Plan,
        options: &RunOptions,
    ) -> Result<Self, StoreError> {
        let begun = folder.begun_trials(plan)?;
        let trials_per_arm = plan.trials * plan.scenarios.len() as u32;

        let mut estimate = Self { budget_usd: options.budget.usd, ..Self::default() };
        for arm in &plan.arms {
            let mut finished = 0;
            let mut spent = Charge::default();
            for trial in begun.iter().filter(|trial| trial.arm == arm.name) {
                let trial_folder = folder.trial(trial);
                if trial_folder.result()?.is_some() {
                    finished += 1;
                    for attempt in trial_folder.ended()? {
                        spent += attempt.charged;
                    }
                }
            }
            let usd_per_trial = (spent.usd > 0.0).then(|| spent.usd / f64::from(finished));
            estimate.add_arm(arm, trials_per_arm.saturating_sub(finished), usd_per_trial, options);
        }
        Ok(estimate)
    }

    fn add_arm(&mut self, arm: &Arm, trials: u32, measured: Option<f64>, options: &RunOptions) {
        self.trials += trials;
        let calls_a_model = arm.provider.is_some() || arm.manifest.bypasses_gateway;
        if trials == 0 || !calls_a_model {
            return;
        }

        let assumed = arm.model.as_ref().and_then(|model| options.prices.cost(model, SHORT_TASK));
        match measured.or(assumed) {
            Some(usd_per_trial) => {
                self.usd += usd_per_trial * f64::from(trials);
                self.assumes_short_tasks |= measured.is_none();
            }
            None => self.unpriced_arms.push(arm.name.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use canarygrid_scenarios::Tree;
    use canarygrid_store::{Attempt, Outcome};

    use super::*;
    use crate::planning::RequestOptions;
    use crate::test_support::{Project, fixed_clock, store_run, strings};

    const SETTINGS: &str = "
mode: live
trials: 3
arms:
  priced: { harness: agent.yaml, model: ours }
  unpriced: { harness: agent.yaml, model: unheard-of }
  idle: { harness: nop }
prices:
  ours: { input: 10, cache_read: 0, output: 0 }
";

    #[tokio::test]
    async fn a_short_task_stands_in_until_an_arm_has_finished_a_trial_of_its_own() {
        let project = Project::new();
        project.write("agent.yaml", "{name: agent, command: [run], model: usual}");
        let settings = project.settings(SETTINGS);
        let out = project.path().join("run");
        let options = RequestOptions { scenarios: strings(&["bug_fix"]), ..Default::default() };
        let request = options.build_request(&out, &settings).unwrap();
        let options = request.add_budget_and_prices(RunOptions::default());
        let folder = store_run(request, &out).await;
        let plan = folder.plan().unwrap().unwrap();

        let before = Estimate::of_remaining_trials(&folder, &plan, &options).unwrap();
        assert_eq!((before.trials, before.assumes_short_tasks), (9, true));
        assert!((before.usd - 3.0 * 0.27).abs() < 1e-9, "{before:?}");
        assert_eq!(before.unpriced_arms, ["unpriced"]);

        let mut attempt = Attempt::new_at(Outcome::Passed, fixed_clock().now());
        attempt.number = 1;
        attempt.charged.usd = 2.0;
        folder.trial(&plan.trials().next().unwrap()).record(&attempt, &Tree::default()).unwrap();

        let after = Estimate::of_remaining_trials(&folder, &plan, &options).unwrap();
        assert_eq!((after.trials, after.usd, after.assumes_short_tasks), (8, 4.0, false));
    }
}
