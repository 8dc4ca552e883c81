//! This module renders web pages. They draw charts as inline SVG, and load nothing from other
//! hosts.
//!
//! The dashboard serves these pages, and [`standalone()`] puts them into one file. `maud` escapes
//! markup and [`Page`] escapes control characters, so a template does not need to do either.

mod change_chart;
pub(crate) mod diff;
mod events;
mod example_trials;
mod failures;
mod findings;
mod gate_chart;
mod harness_changes;
mod history;
mod leaderboard;
mod line_chart;
mod links;
mod page;
mod plot;
mod probes;
mod scenario_table;
mod side_by_side;
mod standalone;
mod tier_chart;
mod timeline;
mod tool_mix;
mod trial;
mod trial_matrix;
mod widgets;
mod window;

pub use findings::findings;
pub use history::{history, standalone_history};
pub use line_chart::{Line, LineChart, Mark, Point};
pub use links::{Links, Target};
pub use page::{Page, content_security_policy};
pub use side_by_side::SideBySide;
pub use standalone::standalone;
pub use trial::trial;
pub use trial_matrix::trial_matrix;
pub use widgets::{Tone, badge, mode_label, scrolling};
pub use window::Window;
