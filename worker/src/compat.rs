//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::Capabilities as Grant;
