//! This module defines the error that every operation on Docker or on a sandbox returns.

/// The reason why Docker, or a container, did not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    /// No engine answered at this address.
    #[error(
        "no Docker engine answers at {0}; start Docker, check that this user may use it, or set DOCKER_HOST"
    )]
    Unreachable(String),
    /// A request to the engine failed.
    #[error("Docker: {0}")]
    Docker(#[from] bollard::errors::Error),
    /// The container ended while it was still needed.
    #[error("the container died, or was removed, before its work was done")]
    Died,
    /// Something went wrong inside the container, for this reason.
    #[error("inside the container: {0}")]
    Guest(String),
    /// Files could not be packed for the engine.
    #[error("{0}")]
    Io(#[from] std::io::Error),
}
