//! This module defines the errors that carrying out a run can raise.

use std::io;
use std::path::PathBuf;

use canarygrid_evidence::EvidenceError;
use canarygrid_store::StoreError;
use canarygrid_worker::SandboxError;

use crate::error::{Classify, ErrorKind};
use crate::grid::GridError;
use crate::planning::PlanError;

/// A run could not be started or finished.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error("interrupted")]
    Interrupted,
    #[error("interrupted; finished trials are kept, and the same command with --out {0} resumes")]
    RunInterrupted(PathBuf),
    #[error("interrupted; finished trials are kept, and the same command resumes")]
    SeriesInterrupted,
    #[error("{reason}; finished trials are kept, and the same command with --out {folder} resumes")]
    RunStopped { reason: String, folder: PathBuf },
    #[error("--out needs a folder with a name in UTF-8")]
    UnnamedFolder,
    #[error("{folder} holds a different run: {difference}; choose another --out")]
    DifferentRun { folder: PathBuf, difference: String },
    #[error("{0} was run with no --coordinator; resume it that way")]
    StartedLocally(PathBuf),
    /// The run folder could not be found, or a temporary one could not be created.
    #[error(transparent)]
    Folder(io::Error),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Grid(#[from] GridError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for SessionError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Interrupted | Self::RunInterrupted(_) | Self::SeriesInterrupted => {
                ErrorKind::Interrupted
            }
            Self::UnnamedFolder | Self::DifferentRun { .. } | Self::StartedLocally(_) => {
                ErrorKind::BadInput
            }
            Self::Folder(_) | Self::RunStopped { .. } => ErrorKind::Infrastructure,
            Self::Plan(error) => error.kind(),
            Self::Grid(error) => error.kind(),
            Self::Sandbox(error) => error.kind(),
            Self::Store(error) => error.kind(),
            Self::Evidence(error) => error.kind(),
        }
    }
}
