//! The store is the truth: a run is a folder of plain, versioned files.

mod attempt;
mod files;
mod plan;
mod run_folder;

pub use attempt::{Attempt, Breakdown, Failure, Outcome, SkippedStep};
pub use files::StoreError;
pub use plan::{Arm, Bundle, Grader, Graders, Plan, PlannedScenario, Resources, Trial};
pub use run_folder::{ATTEMPT, CHECK_LOG, FINAL_MESSAGE, PATCH, RunFolder, TRANSCRIPT, WIRE_LOG};

/// The version of the records in a run folder.
const FORMAT: u32 = 1;
