//! This module keeps earlier names of public items, so that programs written against them still build.

pub use crate::CompletionGates as Gates;
pub use crate::FaultInjection as Stagecraft;
pub use crate::FidelityRule as Fidelity;
pub use crate::HarborPhase as Phase;
pub use crate::InjectedFault as StagedFault;
pub use crate::IntegrityRules as Integrity;
pub use crate::StructuralCommands as Structural;
pub use crate::SufficiencyRules as Sufficiency;
pub use crate::TreeEntry as Entry;
