//! A harness is data: one manifest says how to install it, start it and read what it did.

mod builtin;
mod install;
mod manifest;
mod placeholder;
mod validate;

pub use builtin::{builtin, builtin_names};
pub use install::{Download, ImageFolder, Install, NpmPackage, PypiPackage};
pub use manifest::{
    Conventions, Dialect, Lanes, Manifest, ManifestError, Masks, Reader, StepTool, StepTools,
};
pub use placeholder::{Placeholder, fill};
pub use validate::validate;
