//! This module installs what trials need into Docker: the base image, the guest program, each
//! scenario's image and each version of a harness. It talks to Docker, to a Debian mirror and to
//! package indexes.
//!
//! Each thing is installed once, and never while an agent runs. A harness is installed into a
//! volume, called its bundle, which trials mount read-only. Start reading at [`Installer`].
//!
//! The text of the scripts in this folder is hashed into the names of images and volumes.
//! After any edit to a script, even to a comment, every machine installs those again.

mod base_image;
mod bundles;
mod debian;
mod download;
mod error;
mod http;
mod index;
mod installer;
mod inventory;
mod recipe;
mod releases;
mod scenario_image;
mod script;
mod version;
mod wheel;

pub use bundles::InstalledHarness;
pub use error::InstallError;
pub(crate) use installer::BUNDLE_FOLDER;
pub use installer::Installer;
pub use inventory::PruneSummary;
pub use releases::Releases;
pub(crate) use scenario_image::{PREPARED_WORKSPACE, ScenarioImage};
