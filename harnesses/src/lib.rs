//! A harness is data: one manifest says how to install it, start it and read what it did.

mod builtin;
mod manifest;
mod placeholder;
mod validate;

pub use builtin::{builtin, builtin_names};
pub use manifest::{
    Conventions, Dialect, Install, Lanes, Manifest, ManifestError, Masks, PypiPackage, Reader,
    StepTool, StepTools,
};
pub use placeholder::{Placeholder, fill};
