//! How runs stand, as clients see it.

use std::sync::Arc;
use std::time::Duration;

use canarygrid_proto::{EndedAttempt, Progress, RunState, RunSummary};
use canarygrid_store::Halt;
use futures::Stream;
use tokio::sync::watch;
use tonic::Status;

use crate::attempts::trial_to_proto;
use crate::grid::{Grid, in_store};
use crate::queue::{Board, Event, Standing};
use crate::scheduler::obstacle;
use crate::sittings::Sitting;

/// How often a watcher hears when the board is still, since an obstacle may come or go.
const IDLE_UPDATE: Duration = Duration::from_secs(2);

struct Watcher {
    grid: Arc<Grid>,
    sitting: Arc<Sitting>,
    board: watch::Receiver<Arc<Board>>,
    cursor: u64,
}

/// A message now and one after each change, until the sitting is over.
pub(crate) fn watch(
    grid: Arc<Grid>,
    sitting: Arc<Sitting>,
    cursor: u64,
) -> impl Stream<Item = Result<Progress, Status>> {
    let mut board = grid.board.subscribe();
    board.mark_changed();
    futures::stream::try_unfold(Some(Watcher { grid, sitting, board, cursor }), async |watcher| {
        let Some(mut watcher) = watcher else { return Ok(None) };
        let progress = watcher.next().await?;
        let is_over = progress.queued + progress.running == 0;
        Ok(Some((progress, (!is_over).then_some(watcher))))
    })
}

impl Watcher {
    async fn next(&mut self) -> Result<Progress, Status> {
        let Self { grid, sitting, board, cursor } = self;
        let mut progress = Progress { planned: sitting.planned(), ..Progress::default() };
        let halt = loop {
            tokio::time::timeout(IDLE_UPDATE, board.changed()).await.ok();
            let standing = board.borrow_and_update().get(&sitting.id).cloned();
            match standing {
                Some(standing) if standing.is_over() => {
                    let concluded = grid.conclude(sitting, standing.halt.clone()).await;
                    if !matches!(standing.halt, Some(Halt::Failed(_))) {
                        concluded?;
                    }
                    break standing.halt;
                }
                Some(standing) => {
                    (progress.queued, progress.running) = (standing.queued(), standing.running);
                    progress.obstacle = grid.obstacle(&standing).await?;
                    break standing.halt;
                }
                None if grid.revive(&sitting.id).await? => {}
                None => break sitting.end().await?.and_then(|end| end.halt),
            }
        };
        if let Some(Halt::Failed(error)) = halt {
            progress.error = error;
        }
        let events;
        (events, *cursor) = grid.queue.events(&sitting.id, *cursor).await?;
        let ended = |Event { trial, outcome, will_retry }| EndedAttempt {
            trial: Some(trial_to_proto(trial)),
            outcome_json: serde_json::json!(outcome).to_string(),
            will_retry,
        };
        Ok(Progress { ended: events.into_iter().map(ended).collect(), cursor: *cursor, ..progress })
    }
}

impl Grid {
    /// The roster at hand may be a moment old, so an obstacle is confirmed before it is named.
    async fn obstacle(&self, standing: &Standing) -> Result<String, Status> {
        if obstacle(standing, &self.roster.borrow()).is_none() {
            return Ok(String::new());
        }
        Ok(obstacle(standing, &self.read_roster().await?).unwrap_or_default())
    }

    /// `None` for a folder to which no run was submitted.
    pub(crate) async fn summary(&self, name: &str) -> Result<Option<RunSummary>, Status> {
        let Some(sitting) = self.find_last_sitting(name).await? else { return Ok(None) };
        let Sitting { id, plan, terms, .. } = &*sitting;
        let mut summary = RunSummary {
            run: name.to_owned(),
            created_at: plan.created_at.to_string(),
            mode: plan.mode.name().to_owned(),
            arms: plan.arms.iter().map(|arm| arm.name.clone()).collect(),
            schedule: plan.schedule.clone().unwrap_or_default(),
            priority: terms.priority,
            planned: sitting.planned(),
            ..RunSummary::default()
        };
        let standing = self.board.borrow().get(id).cloned();
        let end = match standing {
            Some(standing) => {
                (summary.queued, summary.running) = (standing.queued(), standing.running);
                summary.obstacle = self.obstacle(&standing).await?;
                (standing.is_over() || standing.halt.is_some()).then_some(standing.halt)
            }
            None => sitting.end().await?.map(|end| end.halt),
        };
        summary.set_state(match end {
            None => RunState::Running,
            Some(None) => RunState::Finished,
            Some(Some(Halt::Cancelled)) => RunState::Cancelled,
            Some(Some(Halt::BudgetSpent)) => RunState::BudgetSpent,
            Some(Some(Halt::Failed(_))) => RunState::Failed,
        });
        Ok(Some(summary))
    }

    pub(crate) async fn run_names(&self) -> Result<Vec<String>, Status> {
        let store = self.store.clone();
        in_store(move || store.run_names()).await
    }
}
