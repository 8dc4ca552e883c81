//! The worker installs harnesses, runs each trial in a Docker sandbox and grades it.
//!
//! Only the Engine API touches a sandbox, never a host path, so a worker runs the same as a
//! non-root user, in a container or against a remote engine.

mod compat;
mod grant;
mod inputs;
mod install;
mod sandbox;
mod trial;
mod uplink;
mod worker;
mod workshop;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compat::*;
pub use grant::Capabilities;
pub use install::{InstallError, Installed, Installer, Pruned, Releases};
pub use sandbox::{Engine, Health, SandboxError};
pub use worker::Worker;

/// An empty variable is as good as unset, since that is what templates make of a missing one.
pub fn from_env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The last lines of a log, which is where programs say what went wrong.
fn last_lines(log: &[u8], count: usize) -> String {
    const MAX_BYTES: usize = 2000;
    let text = String::from_utf8_lossy(&log[log.len().saturating_sub(MAX_BYTES)..]);
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
