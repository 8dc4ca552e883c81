//! This module holds the experiments. Each one plans some trials, has a session run them, and
//! reads an answer from their results.

pub mod bisect;
pub mod check;
pub mod demo;
pub mod diff;
pub mod gate;
pub mod history;
pub mod probe;
pub mod regrade;
pub(crate) mod release_series;
pub(crate) mod replay;
pub mod run_probes;
pub mod survey;
pub mod validation;
pub mod watch;
