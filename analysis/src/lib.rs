//! From transcripts to verdicts, as pure functions: no I/O and no clock.

mod compare;
mod divergence;
mod extract;
mod fingerprint;
mod metric;
mod side;
mod table;
mod tiers;
mod trial;

pub use compare::{Comparison, Judgement, LeftOut, Policy, Rule, Verdict, judge};
pub use divergence::{Course, Divergence, Replayed, divergence};
pub use extract::extract;
pub use fingerprint::{
    Blocking, Component, Difference, Fingerprint, FingerprintChange, Mask, diff,
};
pub use metric::{Measures, Metric};
pub use side::{ArmSummary, Side};
pub use table::{TableError, read_table, write_table};
pub use tiers::{Change, Limits, ScenarioTiers, Shift, Thresholds, Tier};
pub use trial::{Status, TrialRow};
