//! This module defines the error that every function for reading a stored run returns.

use canarygrid_scenarios::{Digest, ScenarioError, TreeError};
use canarygrid_store::StoreError;

/// This is the result of reading part of a stored run.
pub(crate) type Result<T> = std::result::Result<T, EvidenceError>;

/// This error says why a stored run could not be read.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    /// The named folder is not a run folder.
    #[error("{0} has no plan.json; give a run's own folder")]
    NoPlan(String),
    /// An archive that the plan refers to is not in the run folder.
    #[error("{run} lacks inputs/{digest}.tar; restore it")]
    MissingInput { run: String, digest: Digest },
    /// One of an attempt's files is missing or cannot be parsed.
    #[error("{file}: {problem}")]
    Damaged { file: String, problem: String },
    /// The store could not be read.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A stored archive could not be unpacked.
    #[error(transparent)]
    Tree(#[from] TreeError),
    /// A stored scenario is not valid.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}

impl EvidenceError {
    /// Returns true if a disk or a bucket failed, and false if the user's input is at fault.
    pub fn is_infrastructure(&self) -> bool {
        matches!(
            self,
            Self::Store(StoreError::Full(_) | StoreError::Write { .. } | StoreError::Bucket { .. })
        )
    }
}
