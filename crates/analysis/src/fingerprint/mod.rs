//! A fingerprint records what a harness sends to the model, without the parts that vary between runs.
//!
//! `take` reads a fingerprint from a wire log, with the help of `mask` and `settings`. `diff` finds
//! the changes between two fingerprints, and `blocking` says which of them are regressions.

mod blocking;
mod change;
mod diff;
mod fields;
mod mask;
mod selector;
mod settings;
mod take;

pub use blocking::BlockingRules;
pub use change::{Difference, FingerprintChange};
pub use diff::diff;
pub(crate) use diff::subtract_lines;
pub use fields::{Component, Fingerprint};
pub use mask::Mask;
pub use selector::check_selector;
