//! This module searches a harness's releases for the first one that has a change.

mod bisection;
mod criterion;
mod error;
mod probe_change;
mod result;
mod search;

pub use error::BisectError;
pub use result::{BisectResult, SkippedVersion};
pub use search::{BisectExperiment, BisectOptions};
