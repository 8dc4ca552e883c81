//! This crate defines the probe format, and holds the built-in probes. It is internal to
//! canarygrid, and its interface may change in any release.
//!
//! A [`Probe`] is a small scenario with expectations, written for no harness in particular. With one
//! arm's manifest it becomes a [`PreparedProbe`], whose scenario any worker can run. That then reads
//! its [`ProbeTrial`], and `canarygrid-analysis` compares the readings of two arms.

#![doc(hidden)]

mod collection;
mod definition;
mod expectation;
mod judge;
mod markers;
mod observe;
mod overlay;
mod prepare;
mod prepared;
mod probe;
mod set_ups;
mod template;
mod trial;

pub use collection::{builtin_probes, read_probes};
pub use definition::ProbeDefinition;
pub use overlay::{OverlayProbes, list_overlay_probes};
pub use prepare::{Preparation, prepare_probe};
pub use prepared::PreparedProbe;
pub use probe::{Probe, ProbeError};
pub use trial::ProbeTrial;
