//! This module defines the errors that reading, using or creating the settings file can raise.

use std::io;
use std::path::PathBuf;

use canarygrid_scenarios::YamlError;

use crate::error::{Classify, ErrorKind};

/// The settings cannot be used as they are.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error(transparent)]
    Yaml(#[from] YamlError),
    #[error("{path}: {problem}")]
    Invalid { path: PathBuf, problem: String },
    #[error("{0} could each be the settings file; keep one, or choose with --config")]
    SeveralFiles(String),
    #[error("live mode needs the key of provider `{provider}`; set {variable}")]
    MissingKey { provider: String, variable: String },
    #[error("`pass_env` lists {0}, which is not set; set it or drop it")]
    MissingVariable(String),
    #[error("{0} already exists; edit it, or remove it first")]
    AlreadyExists(PathBuf),
    #[error("cannot write {path}: {source}")]
    Write { path: PathBuf, source: io::Error },
}

impl Classify for SettingsError {
    fn kind(&self) -> ErrorKind {
        ErrorKind::BadInput
    }
}
