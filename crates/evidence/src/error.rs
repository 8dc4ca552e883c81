//! What can be wrong with a stored run.

use canarygrid_scenarios::{Digest, ScenarioError, TreeError};
use canarygrid_store::StoreError;

pub(crate) type Result<T> = std::result::Result<T, EvidenceError>;

#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error("{0} has no plan.json; give a run's own folder")]
    NoPlan(String),
    #[error("{run} lacks inputs/{digest}.tar; restore it")]
    MissingInput { run: String, digest: Digest },
    #[error("{file}: {problem}")]
    Damaged { file: String, problem: String },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Tree(#[from] TreeError),
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
}
