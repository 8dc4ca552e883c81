//! This module turns a user's choices into a plan, and refuses whatever is known not to work
//! before anything is installed or paid for.
//!
//! [`RequestOptions`] hold the choices. They build a [`RunRequest`], which a session or a schedule
//! turns into a plan.

mod error;
mod features;
mod options;
mod recording;
mod request;
mod warnings;

pub use error::PlanError;
pub(crate) use options::read_stored_plan;
pub use options::{RUNS_FOLDER, RequestOptions, name_new_run_folder};
pub use request::RunRequest;
pub(crate) use request::{ALL_ROUNDS, StoredWork};
