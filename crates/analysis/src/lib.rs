//! From transcripts to verdicts, as pure functions: no I/O and no clock.

mod baseline;
mod calibrate;
mod compare;
mod divergence;
mod extract;
mod fingerprint;
mod gate;
mod grouping;
mod habits;
mod leaderboard;
mod log_check;
mod metric;
mod random;
mod reasons;
mod side;
mod statistics;
mod table;
mod tiers;
mod trial;

pub use baseline::{BaselineError, is_baseline, read_baseline, write_baseline};
pub use calibrate::{
    Acceptance, Calibration, CalibrationError, Injection, Need, Promise, Question, Rate,
    Requirement, Sampling, Sensitivity, Shape, TierAlarms, acceptance, calibrate,
};
pub use canarygrid_transcript::Prices;
pub use compare::{Comparison, Judgement, LeftOut, Policy, Rule, Verdict, judge};
pub use divergence::{Course, Divergence, Replayed, divergence};
pub use extract::extract;
pub use fingerprint::{
    Blocking, Component, Difference, Fingerprint, FingerprintChange, Mask, diff,
};
pub use gate::{Effect, Finding, GateResult, Look, MarginError, Margins, Measure};
pub use grouping::{Grouping, parse_time};
pub use leaderboard::{Leaderboard, Length, Standing, leaderboard};
pub use log_check::{Agreement, LogCheck, Totals};
pub use metric::{Measures, Metric};
pub use side::{ArmSummary, Side};
pub use table::{TableError, read_table, write_table};
pub use tiers::{Change, Limits, ScenarioTiers, Shift, Thresholds, Tier};
pub use trial::{Discarded, Status, TrialRow};
