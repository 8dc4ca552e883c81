//! This module describes runs and workers for the listings that clients ask for.

use canarygrid_proto::{RunState, RunSummary, WorkerSummary};
use canarygrid_store::{Halt, Requirement};
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tonic::{Code, Status};

use crate::queue::{QueueStatus, WorkerInfo};
use crate::scheduler::describe_obstacle;
use crate::state::CoordinatorState;
use crate::submissions;

const RUNS_READ_AT_ONCE: usize = 16;

pub(super) fn summarize_worker(worker: &WorkerInfo) -> WorkerSummary {
    let capabilities = worker.capabilities.iter().map(Requirement::word);
    let features = worker.features.iter().map(|name| format!("feature:{name}"));
    WorkerSummary {
        name: worker.name.clone(),
        slots: worker.slots,
        busy: worker.busy,
        draining: worker.draining,
        offers: capabilities.chain(features).collect(),
        installed: worker.installed.iter().cloned().collect(),
    }
}

/// Summarizes the named runs, the newest first. A run that was never submitted, or that cannot be
/// read, is left out.
pub(super) async fn summarize_runs(
    state: &CoordinatorState,
    names: Vec<String>,
) -> Result<Vec<RunSummary>, Status> {
    let summaries: Vec<Option<RunSummary>> = stream::iter(names)
        .map(|name| summarize_run_if_readable(state, name))
        .buffer_unordered(RUNS_READ_AT_ONCE)
        .try_collect()
        .await?;

    let mut summaries: Vec<RunSummary> = summaries.into_iter().flatten().collect();
    summaries.sort_by_cached_key(|summary| summary.created_at.parse::<Timestamp>().ok());
    summaries.reverse();
    Ok(summaries)
}

async fn summarize_run_if_readable(
    state: &CoordinatorState,
    name: String,
) -> Result<Option<RunSummary>, Status> {
    match summarize_run(state, &name).await {
        Err(error) if error.code() == Code::Internal => {
            tracing::warn!(run = name, cause = error.message(), "a run cannot be listed");
            Ok(None)
        }
        result => result,
    }
}

async fn summarize_run(state: &CoordinatorState, name: &str) -> Result<Option<RunSummary>, Status> {
    let Some(submission) = submissions::find_latest(state, name).await? else { return Ok(None) };
    let plan = &submission.plan;
    let mut summary = RunSummary {
        run: name.to_owned(),
        created_at: plan.created_at.to_string(),
        mode: plan.mode.name().to_owned(),
        arms: plan.arms.iter().map(|arm| arm.name.clone()).collect(),
        schedule: plan.schedule.clone().unwrap_or_default(),
        state: RunState::Running.into(),
        priority: submission.options.priority,
        planned: submission.planned_trials(),
        ..RunSummary::default()
    };

    if let Some(status) = state.queue_status(&submission.id) {
        summary.queued = status.queued();
        summary.running = status.running;
        summary.obstacle = find_obstacle(state, &status).await?;
        if status.is_over() || status.halt.is_some() {
            summary.set_state(state_of_ended_run(status.halt));
        }
    } else if let Some(end) = submission.read_end().await? {
        summary.set_state(state_of_ended_run(end.halt));
    }
    Ok(Some(summary))
}

fn state_of_ended_run(halt: Option<Halt>) -> RunState {
    match halt {
        None => RunState::Finished,
        Some(Halt::Cancelled) => RunState::Cancelled,
        Some(Halt::BudgetSpent) => RunState::BudgetSpent,
        Some(Halt::Failed(_)) => RunState::Failed,
    }
}

/// Explains why no worker takes the queued trials, or returns an empty string if one can.
pub(super) async fn find_obstacle(
    state: &CoordinatorState,
    status: &QueueStatus,
) -> Result<String, Status> {
    if describe_obstacle(status, &state.workers()).is_none() {
        return Ok(String::new());
    }
    // The list of workers may be a moment old, so it is read again before an obstacle is reported.
    let workers = state.refresh_workers().await?;
    Ok(describe_obstacle(status, &workers).unwrap_or_default())
}
