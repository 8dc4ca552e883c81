//! This module measures one trial from its transcript, in the same way for every harness.
//!
//! `metric` holds the table of metrics, and `measures` applies that table to a transcript. The other
//! modules hold the computations that are too long for the table.

mod course_change;
mod editing;
mod measures;
mod metric;
mod trial_activity;

pub use measures::{Measures, extract};
pub use metric::Metric;
pub(crate) use metric::MetricKind;
