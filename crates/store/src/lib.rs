//! This crate stores runs as folders of plain, versioned files, on a disk or in an S3 bucket.
//!
//! The store is the only durable record of a run. The coordinator writes to it, and reports and the
//! dashboard read from it. Folders nest in this order: a [`Store`] holds [`RunFolder`]s, a run holds
//! [`SubmissionFolder`]s and [`TrialFolder`]s, and a trial holds [`AttemptFolder`]s.
//!
//! The crate also defines the records that travel between clients, coordinators and workers:
//! [`Plan`], [`RunOptions`] and [`Attempt`].

mod arm;
mod attempt;
mod attempt_folder;
mod compat;
mod demands;
mod error;
mod features;
mod format;
mod location;
mod plan;
mod probe_records;
mod process;
mod requirement;
mod run_folder;
mod store;
mod strict_json;
mod submission;
mod trial;
mod trial_folder;

pub use arm::{Arm, Bundle};
pub use attempt::{Attempt, Failure, InfraError, Outcome, SkippedStep};
pub use attempt_folder::{
    ATTEMPT, AttemptFolder, AttemptStart, CHECK_LOG, FINAL_MESSAGE, HOME_FILES, PATCH, STDERR_LOG,
    STDOUT_LOG, TRANSCRIPT, WIRE_LOG,
};
pub use compat::*;
pub use demands::{Demands, WorkerLimits};
pub use error::StoreError;
pub use features::Features;
pub use location::is_storable;
pub use plan::{Grader, Graders, Plan, PlannedScenario, Resources};
pub use probe_records::ProbeRecords;
pub use process::{HarnessProcess, INSPECTIONS, PROCESS, TurnRecord};
pub use requirement::Requirement;
pub use run_folder::RunFolder;
pub use store::{Notes, Store};
pub use strict_json::ReadJsonError;
pub use submission::{Halt, RunOptions, SubmissionEnd, SubmissionFolder};
pub use trial::Trial;
pub use trial_folder::TrialFolder;
