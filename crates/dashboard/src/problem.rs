//! Why a view cannot be shown.

use std::fmt::Display;

use axum::http::StatusCode;
use canarygrid_evidence::EvidenceError;
use canarygrid_store::StoreError;

pub(crate) type Result<T> = std::result::Result<T, Problem>;

#[derive(Debug)]
pub(crate) struct Problem {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
}

impl Problem {
    pub(crate) fn not_found(what: impl Display) -> Self {
        Self { status: StatusCode::NOT_FOUND, message: format!("there is no {what}") }
    }

    pub(crate) fn bad_request(message: impl Display) -> Self {
        Self { status: StatusCode::BAD_REQUEST, message: message.to_string() }
    }

    pub(crate) fn internal(message: impl Display) -> Self {
        Self { status: StatusCode::INTERNAL_SERVER_ERROR, message: message.to_string() }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Escapes(_) => Self::bad_request(error),
            _ => Self::internal(error),
        }
    }
}

impl From<EvidenceError> for Problem {
    fn from(error: EvidenceError) -> Self {
        Self::internal(error)
    }
}

impl From<tonic::Status> for Problem {
    fn from(status: tonic::Status) -> Self {
        Self { status: StatusCode::SERVICE_UNAVAILABLE, message: canarygrid_proto::cause(&status) }
    }
}
