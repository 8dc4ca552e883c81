//! This crate turns the results of `canarygrid-analysis` and `canarygrid-evidence` into text and
//! web pages. It does no I/O.
//!
//! A report is built once as a [`Document`], and any output format can then render it. The modules
//! in `reports/` build documents, and the modules in `formats/` render them. The [`html`] module
//! adds what only a browser can show, such as charts and timelines.

mod changelog;
mod compat;
mod document;
mod formats;
pub mod html;
mod money;
mod numbers;
mod reports;
mod ruling;
mod summary;
mod text;

pub use changelog::{Changelog, ChangelogEntry, ProbeChange, RequestChange, RouteFigures};
pub use compat::*;
pub use document::{Cell, Document};
pub use formats::junit::junit;
pub use money::describe_money;
pub use numbers::{MetricValue, format_count, format_dollars, format_number, format_rate};
pub use reports::acceptance::acceptance;
pub use reports::calibration::calibration;
pub use reports::comparison::{ReportOptions, comparison, comparison_with};
pub use reports::harness_changes::{describe_change, fingerprint_diff};
pub use reports::history::history;
pub use reports::leaderboard::{leaderboard, ranking};
pub use reports::log_checks::log_checks;
pub use reports::probes::probed_arms;
pub use reports::replays::replays;
pub use reports::route_diff::route_diff;
pub use reports::run_summary::{labels, run_summary};
pub use reports::side_by_side::harness_costs;
pub use reports::suite::suite_proposal;
pub use reports::trial_list::{trial_list, trial_list_with_cache};
pub use reports::version_timeline::version_timeline;
pub use ruling::Ruling;
pub use summary::{UpgradeSummary, judgement_json, summarize};
pub use text::printable;
