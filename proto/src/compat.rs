//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::is_transient as is_passing;
