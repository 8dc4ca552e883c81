//! This module compares two plans, so that a run is resumed only with the work that it began with.

use canarygrid_wire::Route;

use super::definition::Plan;
use super::parts::PlannedScenario;

impl Plan {
    /// Describes the first way in which `other` asks for different work, or returns `None` if it
    /// asks for the same. In the description, "it" is this plan.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.mode != other.mode {
            return Some(format!("its mode is {}", self.mode.name()));
        }
        if self.trials != other.trials {
            return Some(format!("it has --trials {}", self.trials));
        }
        if self.resources != other.resources {
            return Some("its resources differ".to_owned());
        }
        if self.graders != other.graders || self.regraded != other.regraded {
            return Some("its graders, or the results that it grades again, differ".to_owned());
        }

        let arm_names = self.join_arm_names();
        if arm_names != other.join_arm_names() {
            return Some(format!("its arms are {arm_names}"));
        }
        for (arm, other_arm) in self.arms.iter().zip(&other.arms) {
            if arm.manifest.route != other_arm.manifest.route {
                let route = arm.manifest.route.unwrap_or(Route::Proxy);
                return Some(format!("{} is on the {route} route", arm.name));
            }
            if arm.manifest.arm_launch != other_arm.manifest.arm_launch {
                return Some(format!("the `args`, `env` or `permissions` of {} differ", arm.name));
            }
        }
        if let Some(arm) = self.arms.iter().find(|arm| !other.arms.contains(arm)) {
            return Some(format!(
                "the manifest, program, model, provider or overlay of {} differs",
                arm.name
            ));
        }

        let changed = self.find_scenario_not_in(other).or_else(|| other.find_scenario_not_in(self));
        if let Some(scenario) = changed {
            return Some(format!("the scenario {} was added, removed or edited", scenario.name));
        }

        // Features follow from the rest of the plan, so any other difference tells the user more.
        if self.features() != other.features() {
            return Some(format!("it requires {}", self.features()));
        }
        None
    }

    /// Does what [`Plan::difference`] does, but lets `other` ask for more trials of the same work.
    pub fn difference_beyond_more_trials(&self, other: &Self) -> Option<String> {
        // A run that grades earlier work again has no work for a further trial.
        if other.trials <= self.trials || self.regraded.is_some() {
            return self.difference(other);
        }
        let mut extended = self.clone();
        extended.trials = other.trials;
        extended.difference(other)
    }

    fn join_arm_names(&self) -> String {
        let names: Vec<&str> = self.arms.iter().map(|arm| arm.name.as_str()).collect();
        names.join(", ")
    }

    fn find_scenario_not_in(&self, other: &Self) -> Option<&PlannedScenario> {
        self.scenarios.iter().find(|scenario| !other.scenarios.contains(scenario))
    }
}
