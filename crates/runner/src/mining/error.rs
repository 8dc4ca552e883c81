//! This module defines the errors that end a search for scenarios. A commit that is no good is not one.

use std::io;
use std::path::PathBuf;

use canarygrid_evidence::EvidenceError;

use crate::error::{Classify, ErrorKind};
use crate::planning::PlanError;
use crate::session::SessionError;
use crate::settings::SettingsError;

/// A repository could not be mined.
#[derive(Debug, thiserror::Error)]
pub enum MiningError {
    #[error("cannot read the history of {path}: {cause}")]
    Git { path: PathBuf, cause: String },
    #[error("{0} is no folder; clone the repository, and give the clone's path")]
    NoFolder(PathBuf),
    #[error("cannot tell how {0} is tested; give --test-command")]
    NoTestCommand(PathBuf),
    #[error("--tests {pattern}: {cause}")]
    BadPattern { pattern: String, cause: String },
    #[error("{path} is not a record of mining that this canarygrid reads; give another --out")]
    BadLedger { path: PathBuf },
    #[error("--rewrite-prompts uses the model under `graders.judge`; add it to the settings")]
    NoModel,
    #[error("cannot rewrite a prompt: {0}")]
    Rewriting(String),
    #[error(
        "the tests work on none of the first {count} commits; correct --test-command, --setup or --image. The last: {reason}"
    )]
    NothingWorks { count: usize, reason: String },
    #[error("{scenario}: {detail}")]
    TrialNotScored { scenario: String, detail: String },
    #[error("cannot write the scenarios: {0}")]
    Output(#[from] io::Error),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
}

impl Classify for MiningError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Rewriting(_) | Self::TrialNotScored { .. } | Self::Output(_) => {
                ErrorKind::Infrastructure
            }
            Self::Plan(error) => error.kind(),
            Self::Session(error) => error.kind(),
            Self::Evidence(error) => error.kind(),
            _ => ErrorKind::BadInput,
        }
    }
}
