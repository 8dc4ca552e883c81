//! This module defines why a view cannot be shown, and the HTTP status for each reason.

use axum::http::StatusCode;
use canarygrid_evidence::EvidenceError;
use canarygrid_store::StoreError;

/// The result of work that is done for a view.
pub(crate) type Result<T> = std::result::Result<T, ViewError>;

/// The reason why a view cannot be shown. Its message is shown to the user.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ViewError {
    #[error("there is no {0}")]
    NotFound(String),
    #[error("the address is not valid: {0}")]
    InvalidQuery(#[from] serde_urlencoded::de::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Evidence(#[from] EvidenceError),
    #[error("{}", canarygrid_proto::cause(.0))]
    Coordinator(#[from] tonic::Status),
}

impl ViewError {
    /// Returns an error whose message is "there is no" followed by `what`.
    pub(crate) fn not_found(what: impl Into<String>) -> Self {
        Self::NotFound(what.into())
    }

    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::InvalidQuery(_) | Self::Store(StoreError::Escapes(_)) => StatusCode::BAD_REQUEST,
            Self::Store(_) | Self::Evidence(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::Coordinator(_) => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}
