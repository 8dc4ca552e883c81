//! This module asks Docker, through its command line, what canarygrid has left in the engine.

use std::fmt::Display;
use std::process::Command;

use crate::support::process;

/// Runs `docker`, requires it to succeed, and returns its standard output.
#[track_caller]
pub(crate) fn docker(arguments: &[&str]) -> String {
    process::run(Command::new("docker").args(arguments)).expect_code(0).stdout
}

/// Returns the IDs of the existing containers of `owner`, which is a process ID or `worker:NAME`.
pub(crate) fn list_containers(owner: impl Display) -> Vec<String> {
    let filter = format!("label=canarygrid={owner}");
    let listing = docker(&["ps", "--all", "--quiet", "--filter", &filter]);
    listing.lines().map(String::from).collect()
}
