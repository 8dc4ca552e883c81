//! Each module here builds one report, or one section of a report, as a
//! [`Document`](crate::Document). None of them knows in which format the document will be shown.

pub(crate) mod acceptance;
pub(crate) mod calibration;
pub(crate) mod comparison;
pub(crate) mod gate;
pub(crate) mod harness_changes;
pub(crate) mod history;
pub(crate) mod leaderboard;
pub(crate) mod log_checks;
pub(crate) mod probes;
pub(crate) mod replays;
pub(crate) mod route_diff;
pub(crate) mod run_summary;
pub(crate) mod scenario_cells;
pub(crate) mod side_by_side;
pub(crate) mod suite;
pub(crate) mod trial_list;
pub(crate) mod verdict;
pub(crate) mod version_timeline;
