//! This module does the work that no call asks for.
//!
//! One loop keeps the snapshot of the queue fresh. The other reconciles the queue with the store: it
//! rebuilds lost submissions, closes finished ones and reclaims expired leases.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_clock::ProcessStops;
use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};
use tonic_health::ServingStatus;

use crate::attempts::{self, LeasedJob};
use crate::mutex::lock;
use crate::queue::{QueueStatus, SubmissionId};
use crate::state::CoordinatorState;
use crate::submissions;

/// Another coordinator's changes, and retries that have become due, are noticed within this time.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Each new snapshot wakes every worker's stream, so requests to refresh are collected for this long.
const REFRESH_DEBOUNCE: Duration = Duration::from_millis(10);
const MAX_RECONCILE_INTERVAL: Duration = Duration::from_secs(2);
/// The gRPC health check uses the empty name for the server as a whole.
const WHOLE_SERVER: &str = "";

pub(crate) async fn run(state: &CoordinatorState) -> Infallible {
    tokio::select! {
        never = refresh_forever(state) => never,
        never = reconcile_forever(state) => never,
    }
}

async fn refresh_forever(state: &CoordinatorState) -> Infallible {
    loop {
        // The other loop reports a queue that cannot be reached.
        state.refresh_snapshot().await.ok();
        sleep(REFRESH_DEBOUNCE).await;
        timeout(POLL_INTERVAL, state.wait_for_refresh_request()).await.ok();
    }
}

async fn reconcile_forever(state: &CoordinatorState) -> Infallible {
    let mut healthy_since = Some(Instant::now());
    loop {
        // Workers could renew nothing while the grid was down or this process was stopped, so they
        // get one whole lease duration before any lease is reclaimed.
        let stops = ProcessStops::read();
        let was_stopped =
            stops.latest >= state.heartbeat_interval() && stops.since_latest < state.lease_duration;
        let may_reclaim = !was_stopped
            && healthy_since.is_some_and(|since| since.elapsed() >= state.lease_duration);

        let health = match reconcile_all(state, may_reclaim).await {
            Ok(()) => {
                healthy_since.get_or_insert_with(Instant::now);
                ServingStatus::Serving
            }
            Err(error) => {
                if healthy_since.is_some() {
                    tracing::warn!(cause = error.message(), "the grid is waiting");
                }
                healthy_since = None;
                ServingStatus::NotServing
            }
        };
        state.health.set_service_status(WHOLE_SERVER, health).await;

        sleep(state.heartbeat_interval().min(MAX_RECONCILE_INTERVAL)).await;
    }
}

/// Reconciles every open submission. This fails only if the queue or the store cannot be reached, so
/// one damaged run holds up no other.
async fn reconcile_all(state: &CoordinatorState, may_reclaim: bool) -> Result<(), Status> {
    state.refresh_workers().await?;
    let open_in_store = submissions::list_open(state).await?;
    let snapshot = state.refresh_snapshot().await?;
    lock(&state.submission_cache).retain(|id, _| snapshot.contains_key(id));

    for id in &open_in_store {
        if !snapshot.contains_key(id)
            && let Err(error) = submissions::rebuild_queue(state, id).await
        {
            tolerate_unless_outage(id, error)?;
        }
    }

    for (id, status) in snapshot.iter() {
        // A newer coordinator queued this run, and only a newer one can read its plan.
        if !status.profile.features.is_subset(&state.features) {
            continue;
        }
        if let Err(error) = reconcile_submission(state, id, status, may_reclaim).await {
            tolerate_unless_outage(id, error)?;
        }
    }
    Ok(())
}

/// Logs the error of one submission, and returns it only if it affects the others too.
fn tolerate_unless_outage(id: &SubmissionId, error: Status) -> Result<(), Status> {
    tracing::warn!(run = id.run, cause = error.message(), "a run is stuck");
    if error.code() == Code::Unavailable { Err(error) } else { Ok(()) }
}

async fn reconcile_submission(
    state: &CoordinatorState,
    id: &SubmissionId,
    status: &QueueStatus,
    may_reclaim: bool,
) -> Result<(), Status> {
    let submission = submissions::load(state, id).await?;
    if status.is_over() {
        return submissions::close(state, &submission, status.halt.clone()).await;
    }

    // A coordinator may have stored a halt and died before it told the queue.
    if status.halt.is_none()
        && let Some(end) = submission.read_end().await?
        && let Some(halt) = end.halt
    {
        state.queue.halt(id, &halt).await?;
    }

    if may_reclaim {
        for job in state.queue.reclaim(id, state.lease_duration).await? {
            let leased = LeasedJob { submission: Arc::clone(&submission), job };
            attempts::end_as_lost(state, &leased).await?;
        }
    }
    Ok(())
}
