//! This module checks that a plan can be run. Clients and the coordinator both call it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::definition::Plan;
use super::parts::Resources;
use crate::format::{FORMAT, FORMAT_WITH_FEATURES};

const MAX_TRIALS: u64 = 1_000_000;
/// Escaping can make a name three times as long, and it must then still fit in one file name.
const MAX_NAME_BYTES: usize = 80;

const ALLOWED_CPUS: RangeInclusive<f64> = 0.1..=1024.0;
const MIN_MEMORY_MB: u32 = 64;
const MIN_PROCESSES: u32 = 32;

impl Plan {
    /// Checks the plan's format, size, resources, manifests and names. The error is a message for
    /// the user about the first problem.
    pub fn validate(&self) -> Result<(), String> {
        self.check_format()?;
        self.check_trial_count()?;
        check_resources(self.resources)?;
        for arm in &self.arms {
            canarygrid_harnesses::validate(&arm.manifest)
                .map_err(|problem| format!("{}: {problem}", arm.name))?;
        }
        check_names("arm", self.arms.iter().map(|arm| &arm.name))?;
        check_names("scenario", self.scenarios.iter().map(|scenario| &scenario.name))
    }

    /// Checks that the format goes with the features. Release 0.1.0 would run a plan of format 1
    /// and ignore any features that it lists.
    pub(super) fn check_format(&self) -> Result<(), String> {
        let format = self.format;
        if ![FORMAT, FORMAT_WITH_FEATURES].contains(&format) {
            return Err(format!("the plan has format {format}; upgrade canarygrid here"));
        }

        let expected = self.expected_format();
        if format != expected {
            let features = self.features();
            return Err(format!("a plan that requires {features} must have format {expected}"));
        }
        Ok(())
    }

    fn check_trial_count(&self) -> Result<(), String> {
        let count = u64::from(self.trials).saturating_mul(self.trials_per_round() as u64);
        if !(1..=MAX_TRIALS).contains(&count) {
            return Err(format!(
                "the run would have {count} trials, and must have 1 to {MAX_TRIALS}"
            ));
        }
        Ok(())
    }
}

fn check_resources(resources: Resources) -> Result<(), String> {
    let Resources { cpus, memory_mb, processes } = resources;
    if !ALLOWED_CPUS.contains(&cpus) || memory_mb < MIN_MEMORY_MB || processes < MIN_PROCESSES {
        let min_cpus = ALLOWED_CPUS.start();
        return Err(format!(
            "`resources` must allow at least {min_cpus} cpus, {MIN_MEMORY_MB} memory_mb and \
             {MIN_PROCESSES} processes"
        ));
    }
    Ok(())
}

/// Checks that the names are unique and of a usable length. `kind` says what they are names of.
fn check_names<'a>(kind: &str, names: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for name in names {
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(format!(
                "the {kind} name {name:?} must be 1 to {MAX_NAME_BYTES} bytes long; rename it"
            ));
        }
        if !seen.insert(name) {
            return Err(format!("two {kind}s are named {name:?}; rename or drop one"));
        }
    }
    Ok(())
}
