//! This module parses the logs that harnesses write on their own, with no gateway watching.
//!
//! Each format is one module in `formats/`, which also says how to add one. The other files here
//! are shared by all formats and know none of them by name.

mod builder;
mod definition;
mod error;
mod events;
mod formats;
mod history;
mod json;
mod parse;
pub mod paths;
mod placeholder;
mod session;
mod totals;
mod warnings;

pub use definition::SubagentSearch;
pub use error::ParseLogError;
pub(crate) use formats::add_aider_actions;
pub use history::{CopiedReplies, History};
pub use parse::{ParsedLog, parse_log};
pub use session::Session;
pub use warnings::LogWarning;
