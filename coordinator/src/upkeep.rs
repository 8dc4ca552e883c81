//! What a coordinator does unasked: follows the queue, repairs it, and reclaims dead leases.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};
use tonic_health::ServingStatus;

use crate::attempts::Lease;
use crate::grid::{Grid, locked};
use crate::queue::{SittingId, Standing};

/// How soon another coordinator's doings, or a retry that has come due, are noticed.
const POLL: Duration = Duration::from_millis(250);
/// Every reading wakes every session, so a busy grid's nudges are taken in batches.
const BREATH: Duration = Duration::from_millis(10);

pub(crate) async fn keep_up(grid: Arc<Grid>) -> Infallible {
    tokio::select! {
        never = follow(&grid) => never,
        never = tend(&grid) => never,
    }
}

async fn follow(grid: &Grid) -> Infallible {
    loop {
        grid.read_board().await.ok();
        sleep(BREATH).await;
        timeout(POLL, grid.nudge.notified()).await.ok();
    }
}

async fn tend(grid: &Grid) -> Infallible {
    let mut sound_since = Some(Instant::now());
    loop {
        // Workers could renew nothing while the grid was down, so they first get a whole term.
        let may_reclaim = sound_since.is_some_and(|since| since.elapsed() >= grid.lease);
        let status = match (tend_all(grid, may_reclaim).await, sound_since) {
            (Ok(()), _) => {
                sound_since.get_or_insert_with(Instant::now);
                ServingStatus::Serving
            }
            (Err(status), was_sound) => {
                was_sound
                    .inspect(|_| tracing::warn!(cause = status.message(), "the grid is waiting"));
                sound_since = None;
                ServingStatus::NotServing
            }
        };
        grid.health.set_service_status("", status).await;
        sleep(grid.heartbeat().min(Duration::from_secs(2))).await;
    }
}

/// Fails only if the queue or the store is out of reach. One damaged run holds up no other.
async fn tend_all(grid: &Grid, may_reclaim: bool) -> Result<(), Status> {
    let unless_passing = |id: &SittingId, status: Status| {
        tracing::warn!(run = id.run, cause = status.message(), "a run is stuck");
        if status.code() == Code::Unavailable { Err(status) } else { Ok(()) }
    };
    grid.read_roster().await?;
    let (open, board) = (grid.open_sittings().await?, grid.read_board().await?);
    locked(&grid.sittings).retain(|id, _| board.contains_key(id));
    for id in open.iter().filter(|id| !board.contains_key(id)) {
        grid.revive(id).await.map(drop).or_else(|status| unless_passing(id, status))?;
    }
    for (id, standing) in board.iter() {
        tend_one(grid, id, standing, may_reclaim)
            .await
            .or_else(|status| unless_passing(id, status))?;
    }
    Ok(())
}

async fn tend_one(
    grid: &Grid,
    id: &SittingId,
    standing: &Standing,
    may_reclaim: bool,
) -> Result<(), Status> {
    let sitting = grid.sitting(id).await?;
    if standing.is_over() {
        return grid.conclude(&sitting, standing.halt.clone()).await;
    }
    if standing.halt.is_none()
        && let Some(halt) = sitting.end().await?.and_then(|end| end.halt)
    {
        grid.queue.halt(id, &halt).await?;
    }
    if may_reclaim {
        for job in grid.queue.reclaim(id, grid.lease).await? {
            grid.expire(&Lease { sitting: Arc::clone(&sitting), job }).await?;
        }
    }
    Ok(())
}
