//! This module tests whether one arm costs less than another.

use std::collections::BTreeMap;

use crate::TrialRow;
use crate::gate::{Observation, ScenarioSample, bound_change_in_dollars, observe};

/// A success that is cheaper by less than this share breaks no tie, however certain the saving is.
const MIN_SAVING: f64 = 0.05;

/// This holds what the test of dollars needs to know about one arm.
pub(super) struct ArmCost<'a> {
    usd_per_trial: Option<f64>,
    success: Option<f64>,
    observations: BTreeMap<&'a str, Vec<Observation>>,
}

impl<'a> ArmCost<'a> {
    /// Takes an arm's trials of the shared scenarios, with their mean dollars and success rate.
    pub(super) fn new(
        scenarios: &BTreeMap<&'a str, Vec<&TrialRow>>,
        usd_per_trial: Option<f64>,
        success: Option<f64>,
    ) -> Self {
        let mut observations = BTreeMap::new();
        for (&scenario, trials) in scenarios {
            observations.insert(scenario, trials.iter().copied().map(observe).collect());
        }
        Self { usd_per_trial, success, observations }
    }

    /// Returns whether a trial costs significantly less, by the gate's confidence bound. A success
    /// must cost less too, so that an arm cannot win by giving up early.
    pub(super) fn is_lower(&self, other: &Self, alpha: f64) -> bool {
        let (Some(own_usd), Some(other_usd)) = (self.usd_per_success(), other.usd_per_success())
        else {
            return false;
        };
        if own_usd >= other_usd * (1.0 - MIN_SAVING) {
            return false;
        }

        let pairs = other.observations.iter().zip(self.observations.values());
        let samples: Vec<ScenarioSample> = pairs
            .map(|((scenario, baseline), candidate)| ScenarioSample {
                scenario,
                baseline: baseline.clone(),
                candidate: candidate.clone(),
            })
            .collect();
        bound_change_in_dollars(&samples, 1.0 - alpha).is_some_and(|highest| highest < 0.0)
    }

    fn usd_per_success(&self) -> Option<f64> {
        let success = self.success?;
        Some(if success > 0.0 { self.usd_per_trial? / success } else { f64::INFINITY })
    }
}
