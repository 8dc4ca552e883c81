//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::FaultInjection as Stagecraft;
pub use crate::InjectedFault as StagedFault;
