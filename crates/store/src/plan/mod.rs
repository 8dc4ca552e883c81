//! A plan says what a run will do, with every choice resolved.
//!
//! A client makes the plan, the coordinator stores it, and each worker receives the part that its
//! trial needs.

mod definition;
mod difference;
mod parts;
mod read;
mod validate;

pub use definition::Plan;
pub use parts::{Grader, Graders, PlannedScenario, Resources};
