//! This module turns what a user calls an arm into the arm that a plan records.
//!
//! It takes two steps. An [`ArmChooser`] reads the settings and the manifest, and needs neither
//! Docker nor the network. The resulting [`ChosenArm`] then looks up or installs its version.

mod both_routes;
mod chooser;
mod chosen;
mod description;
mod error;
mod launch;
mod overlay;
mod platform;
mod revision;
mod route;

pub(crate) use both_routes::add_direct_copies;
pub(crate) use chooser::ArmChooser;
pub(crate) use chosen::ChosenArm;
pub(crate) use description::{describe_at_version, name_listed_arm};
pub use error::ArmError;
pub(crate) use revision::SUBMODULE_MODE;
