//! This module does what a coordinator does by the clock: it starts scheduled runs, judges them
//! with the gate, announces their verdicts and removes old runs.
//!
//! The coordinators of a grid have no leader. They all read the same notes in the store, and the
//! first one to write the note for a step carries that step out.

mod announcement;
mod context;
mod error;
mod firing;
mod notes;
mod overview;
mod posting;
mod probe_job;
mod readiness;
mod retention;
mod schedule;
mod scheduled_run;
mod scheduler;
#[cfg(test)]
mod tests;
mod timing;

pub(crate) use overview::build_overview_reader;
pub(crate) use schedule::check_schedules;
pub(crate) use scheduler::Scheduler;
