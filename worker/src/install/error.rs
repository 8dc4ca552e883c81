//! This module defines the error that every install returns.

use std::error::Error;

use crate::log_tail::last_lines;
use crate::sandbox::SandboxError;

/// An error quotes this many lines from the end of a failed step's log.
const QUOTED_LOG_LINES: usize = 12;

/// The reason why an image or a harness could not be installed.
#[derive(Debug, thiserror::Error)]
pub enum InstallError {
    /// The package index has the harness, but not this version of it.
    #[error("the package index has no {harness} {version}; the nearest versions are {}", .nearest.join(", "))]
    UnknownVersion {
        /// This is the name of the harness.
        harness: String,
        /// This is the version that was asked for.
        version: String,
        /// These versions exist, and are just before or just after it.
        nearest: Vec<String>,
    },
    /// The package index has no usable release of the named package.
    #[error(
        "the package index has no release of {0} for this machine; check the manifest's `install`"
    )]
    UnknownPackage(String),
    /// The named program consists of local files, so there is nothing to install.
    #[error("{0} is a set of files, which travels with a run rather than being installed")]
    NotInstallable(String),
    /// A scenario's image does not have a program that a trial needs.
    #[error(
        "the image of scenario {scenario} lacks {lack}, which is needed by {user}; install it there"
    )]
    Lacks {
        /// This is the name of the scenario.
        scenario: String,
        /// This is the program that is missing.
        lack: String,
        /// This says what needs the program, such as an arm.
        user: String,
    },
    /// A download failed, or what arrived could not be used.
    #[error("cannot download {what}: {cause}")]
    Download {
        /// This says what was being downloaded.
        what: String,
        /// This says what went wrong.
        cause: String,
    },
    /// An install script or a Docker build failed.
    #[error("{what} failed:\n{log}")]
    Failed {
        /// This names the step that failed.
        what: String,
        /// These are the last lines of the step's output.
        log: String,
    },
    /// Docker, or a container, failed.
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
}

impl InstallError {
    /// Returns the error for a download of `what` that failed.
    ///
    /// It quotes only the innermost cause, because the outer ones would repeat the URL, and with it
    /// any password.
    pub(super) fn download_failed(what: &str, error: &dyn Error) -> Self {
        let mut cause = error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::Download { what: what.to_owned(), cause: cause.to_string() }
    }

    /// Returns the error for a step that failed, which quotes the end of the step's log.
    pub(super) fn step_failed(step: &str, log: &[u8]) -> Self {
        Self::Failed { what: step.to_owned(), log: last_lines(log, QUOTED_LOG_LINES) }
    }
}
