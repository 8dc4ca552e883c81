//! This module rates the difference between two sides' means as green, yellow or red.
//!
//! The thresholds are fixed and make no allowance for noise. That suits scripted and replayed
//! trials, where any difference is the harness's. Live trials are left to the gate by default.

mod rule;
mod scenario;
mod thresholds;
mod tool_shift;

pub(crate) use rule::TierRule;
pub use scenario::{MetricChange, ScenarioTiers};
pub(crate) use scenario::{compare_scenario, compare_suite};
pub use thresholds::{Thresholds, Tier, TierLimits};
pub use tool_shift::ToolShift;
