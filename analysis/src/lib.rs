//! From transcripts to verdicts, as pure functions: no I/O and no clock.

mod compare;
mod divergence;
mod extract;
mod fingerprint;
mod grouping;
mod habits;
mod log_check;
mod metric;
mod prices;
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
pub use grouping::{Grouping, parse_time};
pub use log_check::{Agreement, LogCheck, Totals};
pub use metric::{Measures, Metric};
pub use prices::Prices;
pub use side::{ArmSummary, Side};
pub use table::{TableError, read_table, write_table};
pub use tiers::{Change, Limits, ScenarioTiers, Shift, Thresholds, Tier};
pub use trial::{Discarded, Status, TrialRow};
