//! This module decides a grid worker's limits, from its operator's choices and the size of its machine.

use canarygrid_store::{Resources, WorkerLimits};
use canarygrid_worker::EngineSize;

/// Docker does not say how many processes a machine can hold. Linux allows at least this many.
const DEFAULT_MAX_PROCESSES: u32 = 32_768;

/// The operator's limits on submitted plans. Each amount is for one sandbox.
#[derive(Debug, Default)]
pub struct LimitOptions {
    pub max_cpus: Option<f64>,
    pub max_memory_mb: Option<u32>,
    pub max_processes: Option<u32>,
    /// The plans of these submitters may read the variables under `pass_env`.
    pub pass_env_to: Vec<String>,
}

impl LimitOptions {
    /// An amount that the operator left open is what the machine has. It is never less than a plan
    /// asks for by default, because such a plan uses far less and runs well on a small machine.
    pub(super) fn into_limits(self, machine: EngineSize) -> WorkerLimits {
        let usual = Resources::default();
        let resources = Resources {
            cpus: self.max_cpus.unwrap_or(usual.cpus.max(machine.cpus.into())),
            memory_mb: self.max_memory_mb.unwrap_or(usual.memory_mb.max(machine.memory_mb)),
            processes: self.max_processes.unwrap_or(DEFAULT_MAX_PROCESSES),
        };
        let pass_env_to = self.pass_env_to.iter().map(|name| name.to_lowercase()).collect();
        WorkerLimits::new(resources, pass_env_to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_the_operators_or_else_the_machines_but_allows_a_default_plan() {
        let mut machine = EngineSize::default();
        machine.cpus = 16;
        machine.memory_mb = 1000;

        let by_default = LimitOptions::default().into_limits(machine).resources;
        assert_eq!((by_default.cpus, by_default.memory_mb), (16.0, 4096));

        let options = LimitOptions { max_memory_mb: Some(512), ..LimitOptions::default() };
        assert_eq!(options.into_limits(machine).resources.memory_mb, 512);
    }
}
