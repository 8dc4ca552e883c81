//! This module calls the store from async code, and turns its errors into gRPC statuses.

use canarygrid_store::StoreError;
use tonic::Status;

/// Runs `work` on a thread where it may block, as every call to the store does.
pub(crate) async fn call_store<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, Status> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result.map_err(store_error_to_status),
        Err(panic) => Err(Status::internal(panic.to_string())),
    }
}

/// Chooses the status code, which tells the caller whether to try again.
pub(crate) fn store_error_to_status(error: StoreError) -> Status {
    match error {
        // A bucket that is down may come back, but a disk that refuses a write will refuse it again.
        StoreError::Bucket { .. } => Status::unavailable(error.to_string()),
        StoreError::Escapes(_) => Status::invalid_argument(error.to_string()),
        _ => Status::internal(error.to_string()),
    }
}
