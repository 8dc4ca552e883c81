//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::InfraError as Breakdown;
pub use crate::Requirement as Need;
pub use crate::RunOptions as Terms;
pub use crate::SubmissionFolder as SittingFolder;
