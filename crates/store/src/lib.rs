//! The store is the truth: a run is a folder of plain, versioned files, on disk or in S3.

mod arm;
mod attempt;
mod compat;
mod error;
mod location;
mod need;
mod plan;
mod root;
mod run_folder;
mod sitting;
mod trial_folder;

pub use arm::{Arm, Bundle};
pub use attempt::{Attempt, Failure, InfraError, Outcome, SkippedStep};
pub use compat::*;
pub use error::StoreError;
pub use location::is_storable;
pub use need::Requirement;
pub use plan::{Grader, Graders, Plan, PlannedScenario, Resources, Trial};
pub use root::{Notes, Store};
pub use run_folder::RunFolder;
pub use sitting::{End, Halt, RunOptions, SubmissionFolder};
pub use trial_folder::{
    ATTEMPT, AttemptFolder, CHECK_LOG, FINAL_MESSAGE, PATCH, Start, TRANSCRIPT, TrialFolder,
    WIRE_LOG,
};

/// The version of the records in a store.
const FORMAT: u32 = 1;
