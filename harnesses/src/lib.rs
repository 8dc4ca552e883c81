//! This crate defines the manifest, which describes a harness, and holds the built-in manifests.
//!
//! A harness is data: one manifest says how to install it, how to start it and how to read what it
//! did. The coordinator, the worker and the gateway know no harness by name.

mod arm_launch;
mod builtin;
mod compat;
#[doc(hidden)]
pub mod config_file;
mod direct_route;
mod install;
mod load;
mod manifest;
mod placeholder;
mod platform_mode;
mod protocols;
mod provider_errors;
mod set_up;
mod step_tools;
mod turns;
mod validate;

pub use arm_launch::{ArmLaunch, PermissionArgs, Permissions, is_flag};
pub use builtin::{builtin_names, builtin_text};
pub use compat::*;
pub use direct_route::DirectRoute;
pub use install::{
    CondaPackage, Download, ImageFolder, Install, InstallSource, NpmPackage, PypiPackage,
};
pub use load::{ManifestError, builtin};
pub use manifest::{Conventions, LaneMarkers, LogReader, Manifest, Masks};
pub use placeholder::{BASE_URL_PLACEHOLDER, Placeholder, fill_template};
pub use platform_mode::PlatformMode;
pub use provider_errors::ProviderErrors;
pub use set_up::{DeclarationPlaces, SetUp};
pub use step_tools::{Dialect, StepTool, StepTools};
pub use turns::{ResumedTurns, SameProcessTurns, TurnSupport};
pub use validate::validate;
