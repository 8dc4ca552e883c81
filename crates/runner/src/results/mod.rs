//! This module draws conclusions from trials that already exist. Nothing here runs a trial, and
//! nothing needs Docker.

mod approval;
mod baseline;
mod calibration;
mod comparison;
mod export;
mod page;
mod summary;
mod version_timeline;

pub use approval::{OpenChange, accept_changes, list_open_changes};
pub use baseline::{BaselineChoiceError, BaselineFile};
pub use calibration::find_mean_cost;
pub use comparison::{CompareError, ComparedSource, compare_sources, failed_on_infrastructure};
pub use export::{ExportError, TranscriptExport};
pub use page::build_html_report;
pub(crate) use summary::count_missing_results;
pub use summary::{RunResults, read_replays};
pub use version_timeline::JudgedTimeline;
