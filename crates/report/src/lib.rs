//! Reports. Each is built once as a [`Document`], which any format can then render. The pages in
//! [`html`] add what only a browser can show.

mod calibration;
mod comparison;
mod document;
mod figures;
mod gate;
pub mod html;
mod inside;
mod junit;
mod leaderboard;
mod log_checks;
mod markdown;
mod ruling;
mod terminal;
mod trials;

pub use calibration::{acceptance, calibration};
pub use comparison::comparison;
pub use document::{Cell, Document};
pub use figures::{Reading, counted, rate};
pub use inside::{describe, fingerprint_diff, replays};
pub use junit::junit;
pub use leaderboard::leaderboard;
pub use log_checks::log_checks;
pub use ruling::Ruling;
pub use terminal::printable;
pub use trials::{labels, run_summary, trial_list};
