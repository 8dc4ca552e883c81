//! This module opens, rebuilds, halts and closes a submission, in the store and in the queue.
//!
//! While a submission is open, the store has a note for it. That is how a coordinator finds the
//! submissions to rebuild when the queue has been lost.

use canarygrid_store::Halt;
use tonic::Status;

use super::{lookup, recovery};
use crate::queue::{RemainingWork, SubmissionId};
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::stored_submission::StoredSubmission;

/// This separates the run's name from the submission's number in the name of a note.
const NOTE_SEPARATOR: char = '~';

/// Notes in the store that the submission is open, and puts its work in the queue.
pub(super) async fn open(
    state: &CoordinatorState,
    id: &SubmissionId,
    work: RemainingWork,
) -> Result<(), Status> {
    if let Some(notes) = state.open_notes.clone() {
        let id = id.clone();
        call_store(move || notes.create(&format_note_name(&id), &id)).await?;
    }
    state.queue.open(id, work).await?;
    state.refresh_snapshot().await?;
    Ok(())
}

/// Lists the submissions that are open according to the store.
pub(crate) async fn list_open(state: &CoordinatorState) -> Result<Vec<SubmissionId>, Status> {
    let Some(notes) = state.open_notes.clone() else { return Ok(Vec::new()) };
    let names = call_store(move || notes.names()).await?;
    Ok(names.iter().filter_map(|name| parse_note_name(name)).collect())
}

/// Puts a submission back in the queue if the queue has lost it.
///
/// Returns whether the submission is still open. If it has ended, it is not put back.
pub(crate) async fn rebuild_queue(
    state: &CoordinatorState,
    id: &SubmissionId,
) -> Result<bool, Status> {
    let _guard = state.rebuild_lock.lock().await;
    if state.refresh_snapshot().await?.contains_key(id) {
        return Ok(true);
    }

    if let Some(submission) = lookup::find(state, id.clone()).await?
        && submission.read_end().await?.is_none()
    {
        tracing::info!(run = id.run, "rebuilding the queue from the store");
        let work = recovery::read_remaining_work(&submission, &state.clock).await?;
        open(state, id, work).await?;
        return Ok(true);
    }

    remove_from_queue(state, id).await?;
    Ok(false)
}

/// Ends a submission early, so that no more of its trials start.
pub(crate) async fn halt(
    state: &CoordinatorState,
    submission: &StoredSubmission,
    halt: Halt,
) -> Result<(), Status> {
    tracing::info!(run = submission.id.run, ?halt, "halting");

    // The queue is told even if the store fails, because a full disk is one reason to halt.
    let stored = store_end(state, submission, Some(halt.clone())).await;
    state.queue.halt(&submission.id, &halt).await?;
    state.request_refresh();
    stored
}

/// Ends a submission that has nothing queued or running. `halt` is the reason if it was halted.
pub(crate) async fn close(
    state: &CoordinatorState,
    submission: &StoredSubmission,
    halt: Option<Halt>,
) -> Result<(), Status> {
    store_end(state, submission, halt).await?;
    remove_from_queue(state, &submission.id).await
}

async fn store_end(
    state: &CoordinatorState,
    submission: &StoredSubmission,
    halt: Option<Halt>,
) -> Result<(), Status> {
    let folder = submission.folder();
    let now = state.clock.now();
    call_store(move || folder.close_at(halt, now)).await
}

/// Takes a submission out of the queue, and removes the note that would have it rebuilt.
async fn remove_from_queue(state: &CoordinatorState, id: &SubmissionId) -> Result<(), Status> {
    state.queue.close(id).await?;
    state.request_refresh();

    if let Some(notes) = state.open_notes.clone() {
        let name = format_note_name(id);
        call_store(move || notes.remove(&name)).await?;
    }
    Ok(())
}

fn format_note_name(id: &SubmissionId) -> String {
    format!("{}{NOTE_SEPARATOR}{}", id.run, id.number)
}

fn parse_note_name(name: &str) -> Option<SubmissionId> {
    let (run, number) = name.rsplit_once(NOTE_SEPARATOR)?;
    Some(SubmissionId { run: run.to_owned(), number: number.parse().ok()? })
}
