//! This module defines the errors that stop a coordinator, a worker or the viewer.

use std::io;
use std::path::PathBuf;

use canarygrid_coordinator::QueueError;
use canarygrid_store::StoreError;
use canarygrid_worker::{InstallError, SandboxError};

use crate::error::{Classify, ErrorKind};
use crate::grid::GridError;
use crate::settings::SettingsError;

/// A server could not start, or it stopped by itself.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("--listen {address}: {source}; write it as 127.0.0.1:7400")]
    BadAddress { address: String, source: io::Error },
    #[error("{address} is open to other machines; set {variables}")]
    TokenRequired { address: String, variables: String },
    #[error("cannot use {path} for TLS: {cause}")]
    BadTlsFile { path: PathBuf, cause: String },
    #[error(transparent)]
    TlsUnavailable(rustls::Error),
    #[error("cannot listen on {address}: {source}; choose another --listen")]
    CannotListen { address: String, source: io::Error },
    #[error("the server stopped: {0:?}")]
    Stopped(Result<(), tonic::transport::Error>),
    #[error("{0}; check --redis")]
    Queue(#[from] QueueError),
    #[error("{0} is not a folder; give a run's, or one that holds runs")]
    NotAFolder(PathBuf),
    #[error("a worker of this name runs here already; choose another --name")]
    WorkerNameTaken,
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Grid(#[from] GridError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Install(#[from] InstallError),
}

impl Classify for ServerError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::BadAddress { .. }
            | Self::TokenRequired { .. }
            | Self::BadTlsFile { .. }
            | Self::NotAFolder(_)
            | Self::WorkerNameTaken => ErrorKind::BadInput,
            Self::TlsUnavailable(_)
            | Self::CannotListen { .. }
            | Self::Stopped(_)
            | Self::Queue(_) => ErrorKind::Infrastructure,
            Self::Settings(error) => error.kind(),
            Self::Grid(error) => error.kind(),
            Self::Store(error) => error.kind(),
            Self::Sandbox(error) => error.kind(),
            Self::Install(error) => error.kind(),
        }
    }
}
