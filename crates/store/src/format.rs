//! This module holds the format numbers that stored records carry.
//!
//! A release refuses a record whose number it does not know, so a higher number keeps older
//! releases away from a record that they would misread.

use serde::Deserialize;

/// The format of every record, except a plan that requires features.
pub(crate) const FORMAT: u32 = 1;

/// The format of a plan that requires features. Release 0.1.0 reads only format 1, so it refuses
/// such a plan instead of running it without them.
pub(crate) const FORMAT_WITH_FEATURES: u32 = 2;

/// The one field of a record that every release can read.
#[derive(Deserialize)]
pub(crate) struct FormatHeader {
    pub(crate) format: u32,
}
