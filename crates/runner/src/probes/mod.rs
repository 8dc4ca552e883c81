//! This module runs probes on arms. The probes themselves are files, which `canarygrid-probes`
//! reads.
//!
//! A [`ProbeSuite`] says which probes to run. Each becomes a task for each arm, and the tasks'
//! trials fill in their findings. A baseline's findings may come from an earlier command instead.

mod comparison;
mod kept;
mod task;
mod trials;

pub(crate) use comparison::{compare_with_stored, probe_arms, probe_each_once};

pub use crate::probe_suite::{ProbeSuite, SuiteError};
