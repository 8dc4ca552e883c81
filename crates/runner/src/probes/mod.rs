//! This module lists the probes. A probe is a scripted experiment that measures one thing about a
//! harness: it has a small scenario, and a way to read that scenario's trial. Whether the trial
//! passes means nothing by itself.
//!
//! To add a probe, write a file in this folder that defines a `PROBE`, and list it below.

mod compaction;
mod cut_stream;
mod edit_without_read;
mod hooks;
mod instruction_files;
mod log_after_kill;
mod long_output;
mod rate_limit;
mod refusal;
mod server_error;
mod skills;
mod subagent;
mod support;
mod tools;

pub(crate) use support::ProbeTrial;
pub use support::{Probe, ProbeAnswer};

/// These are all the probes, in the order in which they are reported.
pub const ALL_PROBES: &[Probe] = &[
    rate_limit::PROBE,
    server_error::PROBE,
    cut_stream::PROBE,
    refusal::PROBE,
    log_after_kill::PROBE,
    compaction::PROBE,
    long_output::PROBE,
    edit_without_read::PROBE,
    tools::PROBE,
    skills::PROBE,
    subagent::PROBE,
    instruction_files::AGENTS_MD_PROBE,
    instruction_files::CLAUDE_MD_PROBE,
    hooks::PROBE,
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_probe_has_its_own_name_and_a_valid_scenario() {
        let manifest = canarygrid_harnesses::builtin("claude-code").unwrap().unwrap();
        let mut names = BTreeSet::new();
        for probe in ALL_PROBES {
            assert!(names.insert(probe.name), "two probes are named {}", probe.name);
            assert_eq!(probe.build_scenario(&[&manifest]).unwrap().name, probe.name);
        }
    }
}
