//! The life of a sitting. Each step goes to the store first and may be repeated, so one that a
//! killed coordinator left half done is completed by the next to look.

use std::sync::Arc;

use canarygrid_proto::SubmitResponse;
use canarygrid_scenarios::{Scenario, Tree};
use canarygrid_store::{Halt, Plan, Requirement, RunFolder, RunOptions, SubmissionFolder};
use tonic::Status;

use crate::grid::{Grid, in_store, locked};
use crate::queue::{Opening, SittingId};
use crate::recovery;

/// A sitting's records, which never change.
pub(crate) struct Sitting {
    pub(crate) id: SittingId,
    pub(crate) run: RunFolder,
    pub(crate) plan: Plan,
    pub(crate) terms: RunOptions,
}

impl Sitting {
    pub(crate) fn folder(&self) -> SubmissionFolder {
        self.run.sitting(self.id.number)
    }

    pub(crate) fn planned(&self) -> u32 {
        self.plan.count_within(self.terms.rounds)
    }

    pub(crate) async fn end(&self) -> Result<Option<canarygrid_store::End>, Status> {
        let folder = self.folder();
        in_store(move || folder.end()).await
    }

    async fn opening(self: &Arc<Self>) -> Result<Opening, Status> {
        let sitting = Arc::clone(self);
        in_store(move || recovery::opening(&sitting)).await
    }
}

impl SittingId {
    fn note_name(&self) -> String {
        format!("{}~{}", self.run, self.number)
    }
}

fn no_such_run(name: &str) -> Status {
    Status::not_found(format!("there is no run {name:?}; `canarygrid runs list` shows them"))
}

impl Grid {
    pub(crate) async fn sitting(&self, id: &SittingId) -> Result<Arc<Sitting>, Status> {
        if let Some(known) = locked(&self.sittings).get(id) {
            return Ok(Arc::clone(known));
        }
        let sitting = self.read_sitting(id.clone()).await?.ok_or_else(|| no_such_run(&id.run))?;
        locked(&self.sittings).insert(id.clone(), Arc::clone(&sitting));
        Ok(sitting)
    }

    async fn read_sitting(&self, id: SittingId) -> Result<Option<Arc<Sitting>>, Status> {
        let run = self.folder(&id.run)?;
        in_store(move || {
            let records = run.plan()?.zip(run.sitting(id.number).terms()?);
            Ok(records.map(|(plan, terms)| Arc::new(Sitting { id, run, plan, terms })))
        })
        .await
    }

    pub(crate) async fn find_last_sitting(
        &self,
        name: &str,
    ) -> Result<Option<Arc<Sitting>>, Status> {
        let run = self.folder(name)?;
        let Some(last) = in_store(move || run.last_sitting()).await? else { return Ok(None) };
        self.read_sitting(SittingId { run: name.to_owned(), number: last.number }).await
    }

    pub(crate) async fn last_sitting(&self, name: &str) -> Result<Arc<Sitting>, Status> {
        self.find_last_sitting(name).await?.ok_or_else(|| no_such_run(name))
    }

    /// With no plan or no terms, those of the last sitting stand.
    pub(crate) async fn submit(
        &self,
        name: String,
        plan: Option<Plan>,
        terms: Option<RunOptions>,
    ) -> Result<SubmitResponse, Status> {
        let (run, last) = (self.folder(&name)?, self.find_last_sitting(&name).await?);
        let mut terms = terms.or(last.as_ref().map(|last| last.terms.clone())).unwrap_or_default();
        terms.budget.validate().and(terms.prices.validate()).map_err(Status::invalid_argument)?;
        let plan = plan.or(last.as_ref().map(|last| last.plan.clone()));
        let (plan, needs) = adopt(&run, &name, plan.ok_or_else(|| no_such_run(&name))?).await?;
        terms.needs.extend(needs);

        if let Some(last) = &last
            && let Some(joined) = self.join(last, terms.rounds).await?
        {
            return Ok(joined);
        }
        let id = SittingId { run: name, number: last.map_or(1, |last| last.id.number + 1) };
        let sitting = Arc::new(Sitting { id, run, plan, terms });
        let opening = sitting.opening().await?;
        let queued = (opening.waiting.len() + opening.held.len()) as u32;
        if queued > 0 {
            let new = Arc::clone(&sitting);
            if !in_store(move || new.folder().begin(&new.terms)).await? {
                return Err(Status::unavailable("another client is submitting the same run"));
            }
            self.open(&sitting, opening).await?;
            tracing::info!(run = sitting.id.run, trials = queued, "submitted");
        }
        Ok(SubmitResponse { planned: sitting.planned(), queued })
    }

    /// Gives `None` once `last` is over, so that a new sitting may begin.
    async fn join(
        &self,
        last: &Arc<Sitting>,
        rounds: u32,
    ) -> Result<Option<SubmitResponse>, Status> {
        let mut board = self.read_board().await?;
        if !board.contains_key(&last.id) && self.open.is_some() && self.revive(&last.id).await? {
            board = self.read_board().await?;
        }
        match board.get(&last.id) {
            Some(standing) if standing.is_over() => {
                self.conclude(last, standing.halt.clone()).await.map(|()| None)
            }
            Some(standing) if standing.halt.is_none() && last.terms.covers(rounds) => {
                let queued = standing.queued() + standing.running;
                Ok(Some(SubmitResponse { planned: last.planned(), queued }))
            }
            Some(_) => Err(Status::already_exists(format!("{} is still running", last.id.run))),
            None => self.conclude(last, Some(Halt::Cancelled)).await.map(|()| None),
        }
    }

    async fn open(&self, sitting: &Sitting, opening: Opening) -> Result<(), Status> {
        if let Some(open) = self.open.clone() {
            let id = sitting.id.clone();
            in_store(move || open.create(&id.note_name(), &id)).await?;
        }
        self.queue.open(&sitting.id, opening).await?;
        self.read_board().await.map(drop)
    }

    /// Rebuilds a sitting that the queue has lost. Gives `false` if it has ended.
    pub(crate) async fn revive(&self, id: &SittingId) -> Result<bool, Status> {
        let _alone = self.reviving.lock().await;
        if self.read_board().await?.contains_key(id) {
            return Ok(true);
        }
        match self.read_sitting(id.clone()).await? {
            Some(sitting) if sitting.end().await?.is_none() => {
                tracing::info!(run = id.run, "rebuilding the queue from the store");
                self.open(&sitting, sitting.opening().await?).await.map(|()| true)
            }
            _ => self.forget(id).await.map(|()| false),
        }
    }

    pub(crate) async fn open_sittings(&self) -> Result<Vec<SittingId>, Status> {
        let Some(open) = self.open.clone() else { return Ok(Vec::new()) };
        let read = |name: &String| {
            let (run, number) = name.rsplit_once('~')?;
            Some(SittingId { run: run.to_owned(), number: number.parse().ok()? })
        };
        in_store(move || Ok(open.names()?.iter().filter_map(read).collect())).await
    }

    /// The queue hears of it even if the store cannot, since a full disk is one reason to halt.
    pub(crate) async fn halt(&self, sitting: &Sitting, halt: Halt) -> Result<(), Status> {
        tracing::info!(run = sitting.id.run, ?halt, "halting");
        let (folder, reason) = (sitting.folder(), halt.clone());
        let stored = in_store(move || folder.close(Some(reason))).await;
        self.queue.halt(&sitting.id, &halt).await?;
        self.nudge.notify_one();
        stored
    }

    /// For a sitting with nothing queued or running.
    pub(crate) async fn conclude(
        &self,
        sitting: &Sitting,
        halt: Option<Halt>,
    ) -> Result<(), Status> {
        let folder = sitting.folder();
        in_store(move || folder.close(halt)).await?;
        self.forget(&sitting.id).await
    }

    pub(crate) async fn forget(&self, id: &SittingId) -> Result<(), Status> {
        self.queue.close(id).await?;
        self.nudge.notify_one();
        let Some(open) = self.open.clone() else { return Ok(()) };
        let name = id.note_name();
        in_store(move || open.remove(&name)).await
    }
}

/// Checks a plan and stores it. Gives the plan that stands, and what it needs of a worker.
async fn adopt(
    run: &RunFolder,
    name: &str,
    asked: Plan,
) -> Result<(Plan, Vec<Requirement>), Status> {
    asked.validate().map_err(Status::invalid_argument)?;
    let (run, name) = (run.clone(), name.to_owned());
    in_store(move || {
        let refuse = |why: String| Ok(Err(Status::failed_precondition(why)));
        for digest in asked.inputs() {
            if !run.has_input(digest)? {
                return refuse(format!("the input {digest} is missing; send it with PutInput"));
            }
        }
        let mut needs = Vec::from_iter(Requirement::of(&asked, []));
        for planned in &asked.scenarios {
            let files = Tree::unpack(&run.input(&planned.files)?.unwrap_or_default());
            let scenario = files.map_err(|error| error.to_string()).and_then(|files| {
                Scenario::from_files(&planned.name, files).map_err(|error| error.to_string())
            });
            match scenario {
                Ok(scenario) => needs.extend(Requirement::of_scenario(&scenario)),
                Err(why) => return refuse(format!("scenario {}: {why}", planned.name)),
            }
        }
        let plan = run.adopt(asked.clone())?;
        match plan.difference(&asked) {
            Some(difference) => refuse(format!("{name} holds a different run: {difference}")),
            None => Ok(Ok((plan, needs))),
        }
    })
    .await?
}
