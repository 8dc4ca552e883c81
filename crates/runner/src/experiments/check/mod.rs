//! This module proves a manifest with the scripted model, and proposes the fields that it lacks.
//!
//! `experiment` runs two small scenarios, `findings` says what they show of the manifest, and `steps`
//! and `patterns` infer fields from what the harness sent.

mod experiment;
mod findings;
mod patterns;
mod steps;
mod trial;

pub use self::experiment::{CheckExperiment, CheckResult};
