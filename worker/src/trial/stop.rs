//! This module ends a stage of an attempt early, when the coordinator asks for the attempt to stop.

use canarygrid_store::InfraError;
use tokio_util::sync::CancellationToken;

use crate::attempt_error::AttemptError;

/// Runs `stage`. If `stop` is cancelled first, this drops the stage and returns an error.
pub(super) fn unless_stopped<T>(
    stop: &CancellationToken,
    stage: impl Future<Output = Result<T, AttemptError>>,
) -> impl Future<Output = Result<T, AttemptError>> {
    // A stage is a large future. Without the box, each future around it would copy it on the stack.
    let stage = Box::pin(stage);
    async move {
        match stop.run_until_cancelled(stage).await {
            Some(result) => result,
            None => Err(AttemptError::new(InfraError::Cancelled, "the run was stopped")),
        }
    }
}
