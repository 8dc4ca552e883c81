//! The worker takes trials from a coordinator. It installs their harnesses, runs each trial in a
//! Docker sandbox, grades it, and reports the result.
//!
//! The worker reaches a sandbox only through the Docker Engine API, and never through a path on the
//! host. So it works in the same way as a user other than root, inside a container, or with a
//! remote engine.
//!
//! Start reading at [`Worker`]. `trial/attempt.rs` shows the stages of one attempt.

mod attempt_error;
mod capabilities;
mod client;
mod compat;
mod connection;
mod context;
mod env;
mod inputs;
mod install;
mod limits;
mod log_tail;
mod sandbox;
mod secret_mask;
mod sync;
mod temporary_installs;
mod trial;
mod worker;

pub use capabilities::Capabilities;
pub use compat::*;
pub use env::from_env;
pub use install::{InstallError, InstalledHarness, Installer, PruneSummary, Releases};
pub use sandbox::{Engine, EngineHealth, EngineSize, SandboxError};
pub use trial::BROKEN_CHECK;
pub use worker::Worker;
