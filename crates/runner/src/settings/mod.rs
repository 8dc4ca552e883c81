//! This module reads and checks the settings file, `canarygrid.yaml`.
//!
//! The doc comments on the types of the file become the descriptions in its JSON Schema.

mod accepted;
mod error;
mod file;
mod lookup;
mod pin;
mod providers;
mod sections;
mod template;

pub(crate) use accepted::add_accepted;
pub use error::SettingsError;
pub use file::Settings;
pub(crate) use sections::{ArmSettings, ScheduleSettings};
pub use template::write_template;
