//! This module reads the records of a submission from the store.

use std::sync::Arc;

use canarygrid_store::Demands;
use tonic::Status;

use crate::mutex::lock;
use crate::queue::SubmissionId;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::stored_submission::StoredSubmission;

/// Returns the submission from the cache or from the store, and fails if it does not exist.
pub(crate) async fn load(
    state: &CoordinatorState,
    id: &SubmissionId,
) -> Result<Arc<StoredSubmission>, Status> {
    if let Some(cached) = lock(&state.submission_cache).get(id) {
        return Ok(Arc::clone(cached));
    }
    let submission = find(state, id.clone()).await?.ok_or_else(|| no_such_run(&id.run))?;
    lock(&state.submission_cache).insert(id.clone(), Arc::clone(&submission));
    Ok(submission)
}

/// Reads the latest submission of the run, and fails if the run has none.
pub(crate) async fn load_latest(
    state: &CoordinatorState,
    run: &str,
) -> Result<Arc<StoredSubmission>, Status> {
    find_latest(state, run).await?.ok_or_else(|| no_such_run(run))
}

/// Reads the latest submission of the run, or returns `None` if the run has none.
pub(crate) async fn find_latest(
    state: &CoordinatorState,
    run: &str,
) -> Result<Option<Arc<StoredSubmission>>, Status> {
    let run_folder = state.run_folder(run)?;
    match call_store(move || run_folder.last_submission()).await? {
        Some(last) => find(state, SubmissionId { run: run.to_owned(), number: last.number }).await,
        None => Ok(None),
    }
}

/// Reads the submission from the store, or returns `None` if it does not exist.
pub(super) async fn find(
    state: &CoordinatorState,
    id: SubmissionId,
) -> Result<Option<Arc<StoredSubmission>>, Status> {
    let run_folder = state.run_folder(&id.run)?;
    call_store(move || {
        let plan = run_folder.plan()?;
        let options = run_folder.submission(id.number).options()?;
        let (Some(plan), Some(options)) = (plan, options) else { return Ok(None) };
        let demands = run_folder.submission(id.number).demands()?;
        let demands = demands.unwrap_or_else(|| Demands::of_plan(&plan));
        Ok(Some(Arc::new(StoredSubmission { id, run_folder, plan, options, demands })))
    })
    .await
}

pub(super) fn no_such_run(name: &str) -> Status {
    Status::not_found(format!("there is no run {name:?}; `canarygrid runs list` shows them"))
}
