//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::CallFault as Fault;
pub use crate::UsageSource as Source;
