//! This module holds what the probes are built from. Adding a probe needs no change here.

mod definition;
#[cfg(test)]
pub(super) mod fake_trial;
mod faults;
mod trial;

pub(super) use definition::{MARKER, NO_SHELL, ProbeSetup, edit_notes_step};
pub use definition::{Probe, ProbeAnswer};
pub(super) use faults::{describe_exit, describe_recovery, inject_faults};
pub(crate) use trial::ProbeTrial;
