//! This crate makes the decisions behind canarygrid's commands. It is internal to canarygrid, and
//! its interface may change in any release.
//!
//! A command reads the [`settings`], chooses [`arms`] and [`scenarios`], and builds a request for a
//! run in [`planning`]. A [`session`] carries the request out on a [`grid`]. The [`experiments`] and
//! the [`schedules`] are built from those steps.
//!
//! Nothing here prints or exits. Progress goes to an [`EventSink`], and every error says which
//! [`ErrorKind`] it is, so that the command line can choose the words and the exit code.

#![doc(hidden)]

pub mod arms;
mod capabilities;
pub mod doctor;
mod error;
mod estimate;
mod events;
pub mod experiments;
pub mod grid;
pub mod harnesses;
mod inputs;
mod log_tail;
pub mod mining;
mod notices;
pub mod planning;
mod probe_suite;
pub mod probes;
pub mod results;
pub mod scenarios;
mod schedules;
pub mod servers;
pub mod session;
pub mod settings;
#[cfg(test)]
mod test_support;

pub use error::{Classify, ErrorKind};
pub use estimate::Estimate;
pub use events::{EventSink, ProgressEvent, TrialReporting};
