//! These modules take an attempt from its assignment to its end.
//!
//! An attempt ends when its worker reports it, or when its lease expires. Either way the store is
//! told first and decides how it ended. The queue is then told what the store decided.

mod assign;
mod finish;
mod leased_job;
mod spending;

pub(crate) use assign::assign_next;
pub(crate) use finish::{end_as_lost, end_with_report};
pub(crate) use leased_job::{LeasedJob, verify_lease};
pub(crate) use spending::record_spending;
