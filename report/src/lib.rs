//! Reports. Each is built once as a [`Document`], which any format can then render.

mod calibration;
mod comparison;
mod document;
mod figures;
mod gate;
mod inside;
mod junit;
mod leaderboard;
mod log_checks;
mod markdown;
mod terminal;
mod trials;

pub use calibration::{acceptance, calibration};
pub use comparison::comparison;
pub use document::{Cell, Document};
pub use inside::{describe, fingerprint_diff, replays};
pub use junit::junit;
pub use leaderboard::leaderboard;
pub use log_checks::log_checks;
pub use terminal::printable;
pub use trials::{labels, run_summary, trial_list};
