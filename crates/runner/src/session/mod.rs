//! This module carries out runs. Every command that runs trials opens one [`Session`], which
//! either starts a grid in this process or connects to a remote one.

mod active_run;
mod docker;
mod error;
mod install_cleanup;
mod lifecycle;
mod slots;
mod spending;

pub(crate) use docker::LocalDocker;
pub use error::SessionError;
pub use lifecycle::{GridOptions, Session, Urgency};
pub(crate) use slots::count_cores;
