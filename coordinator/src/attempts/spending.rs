//! This module counts what running attempts spend, so that workers can keep a run within its budget.

use canarygrid_wire::Charge;
use tonic::Status;

use super::leased_job::LeasedJob;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// Records what an attempt has spent so far, and returns what its whole run has spent.
pub(crate) async fn record_spending(
    state: &CoordinatorState,
    leased: &LeasedJob,
    so_far: Charge,
) -> Result<Charge, Status> {
    let id = &leased.submission.id;
    let Some(receipt) = state.queue.charge(id, &leased.job, so_far).await? else {
        // The queue does not know the submission, so either the queue was lost or the run is over.
        if submissions::rebuild_queue(state, id).await? {
            return Err(Status::unavailable("the queue was being rebuilt"));
        }
        return Err(Status::failed_precondition("the run has ended"));
    };

    if receipt.has_increased {
        let attempt = leased.attempt_folder();
        call_store(move || {
            if attempt.end()?.is_none() {
                attempt.note_spent(so_far)?;
            }
            Ok(())
        })
        .await?;
    }
    Ok(receipt.run_total)
}
