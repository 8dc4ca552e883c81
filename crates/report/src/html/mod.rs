//! Pages, with inline SVG and no outside requests.
//!
//! `maud` escapes markup, and [`Page`] spells out control characters, so no page can forget either.

mod arms;
mod diff;
mod document;
mod effects;
mod events;
mod findings;
mod inside;
mod line_chart;
mod links;
mod page;
mod parts;
mod plot;
mod ranking;
mod scenarios;
mod side_by_side;
mod standalone;
mod trial;
mod window;

pub use arms::trial_matrix;
pub use findings::findings;
pub use line_chart::{Line, LineChart, Mark, Point};
pub use links::{Links, Target};
pub use page::{Page, content_security_policy};
pub use parts::{Tone, badge, mode_label, scrolling};
pub use side_by_side::SideBySide;
pub use standalone::standalone;
pub use trial::trial;
pub use window::Window;
