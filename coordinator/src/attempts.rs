//! The life of an attempt: leased, charged, and ended by its worker or by its lease running out.

use std::sync::Arc;

use canarygrid_proto::{self as proto, Assignment, Backoff, is_transient};
use canarygrid_scenarios::Tree;
use canarygrid_store::{Attempt, Halt, InfraError, Start, Trial, TrialFolder};
use canarygrid_wire::Charge;
use jiff::Timestamp;
use serde_json::json;
use tonic::Status;

use crate::grid::{Grid, in_store, locked};
use crate::queue::{Event, Job, Presence, SittingId};
use crate::recovery::{give_up, retry_after};
use crate::scheduler::{Tally, choose};
use crate::sittings::Sitting;

/// The right to one attempt.
#[derive(Clone)]
pub(crate) struct Lease {
    pub(crate) sitting: Arc<Sitting>,
    pub(crate) job: Job,
}

enum Beginning {
    Begun {
        has_saved_work: bool,
    },
    /// These two follow from a queue that was set back to an earlier state.
    Ended(Box<Attempt>),
    WithAnother,
}

impl Lease {
    pub(crate) fn trial(&self) -> TrialFolder {
        self.sitting.run.trial(&self.job.trial)
    }

    fn span(&self) -> tracing::Span {
        let Job { trial, attempt } = &self.job;
        tracing::info_span!("attempt", run = self.sitting.id.run, trial = trial.id(), attempt)
    }

    fn begin(&self, start: &Start) -> Result<Beginning, canarygrid_store::StoreError> {
        let trial = self.trial();
        let attempt = trial.attempt(self.job.attempt);
        if !attempt.begin(start)? {
            if let Some(ended) = attempt.end()? {
                return Ok(Beginning::Ended(Box::new(ended)));
            }
            if attempt.start()?.is_none_or(|first| first.worker_id != start.worker_id) {
                return Ok(Beginning::WithAnother);
            }
        }
        Ok(Beginning::Begun { has_saved_work: attempt.number > 1 && trial.has_saved_work()? })
    }
}

impl Grid {
    /// Leases the job that `worker` should do next, and begins its attempt in the store.
    pub(crate) async fn assign(
        &self,
        worker: &Presence,
        tally: &mut Tally,
    ) -> Result<Option<Assignment>, Status> {
        while let Some(lease) = self.lease_next(worker, tally).await? {
            let start = Start {
                sitting: lease.sitting.id.number,
                worker: worker.name.clone(),
                worker_id: worker.id.clone(),
                at: Timestamp::now(),
            };
            let begin = || {
                let (lease, start) = (lease.clone(), start.clone());
                in_store(move || lease.begin(&start))
            };
            match self.or_halt(&lease, Backoff::persist(begin).await).await? {
                Beginning::Begun { has_saved_work } => {
                    lease.span().in_scope(|| tracing::info!(worker = worker.name, "assigned"));
                    let Sitting { id, plan, terms, .. } = &*lease.sitting;
                    return Ok(Some(Assignment {
                        lease: Some(to_proto(id, &lease.job)),
                        plan_json: json!(plan.cut_down_to(&lease.job.trial)).to_string(),
                        terms_json: json!(terms).to_string(),
                        has_saved_work,
                    }));
                }
                Beginning::Ended(attempt) => self.settle(&lease, *attempt).await?,
                Beginning::WithAnother => {}
            }
        }
        Ok(None)
    }

    async fn lease_next(
        &self,
        worker: &Presence,
        tally: &mut Tally,
    ) -> Result<Option<Lease>, Status> {
        loop {
            let roster = Arc::clone(&self.roster.borrow());
            let choice = choose(&locked(&self.pickings), &roster, worker, tally)
                .map(|(id, arm)| (id.clone(), arm.to_owned()));
            let Some((id, arm)) = choice else { return Ok(None) };
            let sitting = self.sitting(&id).await?;
            let job = self.queue.lease(&id, &arm, &worker.id).await?;
            if let Some(standing) = locked(&self.pickings).get_mut(&id) {
                standing.note_lease(&arm, job.is_some());
            }
            if let Some(job) = job {
                tally.count(&id.run, &arm);
                self.nudge.notify_one();
                return Ok(Some(Lease { sitting, job }));
            }
        }
    }

    /// A worker's word for a lease counts only if the store says that the attempt began.
    pub(crate) async fn verify(
        &self,
        lease: Option<proto::Lease>,
    ) -> Result<(Lease, Start), Status> {
        let (id, job) = from_proto(lease.unwrap_or_default());
        let lease = Lease { sitting: self.sitting(&id).await?, job };
        let attempt = lease.trial().attempt(lease.job.attempt);
        let start = in_store(move || attempt.start()).await?;
        let start = start.filter(|start| start.sitting == id.number);
        Ok((lease, start.ok_or_else(|| Status::not_found("no such attempt was assigned"))?))
    }

    /// Gives the run's total.
    pub(crate) async fn charge(&self, lease: &Lease, so_far: Charge) -> Result<Charge, Status> {
        let id = &lease.sitting.id;
        let Some((rose, total)) = self.queue.charge(id, &lease.job, so_far).await? else {
            return Err(if self.revive(id).await? {
                Status::unavailable("the queue was being rebuilt")
            } else {
                Status::failed_precondition("the run has ended")
            });
        };
        if rose {
            let attempt = lease.trial().attempt(lease.job.attempt);
            in_store(
                move || if attempt.end()?.is_none() { attempt.note_spent(so_far) } else { Ok(()) },
            )
            .await?;
        }
        Ok(total)
    }

    /// Gives `false` if the attempt had been ended otherwise, or another is the trial's result.
    pub(crate) async fn report(
        &self,
        lease: &Lease,
        attempt: Attempt,
        files: Tree,
    ) -> Result<bool, Status> {
        let (trial, offered) = (lease.trial(), attempt.clone());
        let stored = in_store(move || Ok((trial.record(&offered, &files)?, trial.result()?))).await;
        let (standing, result) = self.or_halt(lease, stored).await?;
        let is_accepted =
            standing == attempt && result.is_none_or(|it| it.number == attempt.number);
        if !is_accepted {
            self.metrics.count_fenced();
            lease
                .span()
                .in_scope(|| tracing::warn!(worker = attempt.worker, "refused a late report"));
        }
        self.settle(lease, standing).await.map(|()| is_accepted)
    }

    pub(crate) async fn expire(&self, lease: &Lease) -> Result<(), Status> {
        let (trial, number, sitting) = (lease.trial(), lease.job.attempt, lease.sitting.id.number);
        let standing = in_store(move || give_up(&trial, number, sitting)).await;
        self.settle(lease, self.or_halt(lease, standing).await?).await
    }

    /// Tells the queue how the store says that an attempt ended.
    async fn settle(&self, lease: &Lease, attempt: Attempt) -> Result<(), Status> {
        let (Lease { sitting, job }, outcome) = (lease, attempt.outcome.clone());
        if attempt.charged != Charge::default() {
            self.queue.charge(&sitting.id, job, attempt.charged).await?;
        }
        // With the money gone, nothing new starts. What is running ends at its next model call.
        if outcome.breakdown() == Some(InfraError::BudgetSpent) {
            self.halt(sitting, Halt::BudgetSpent).await?;
        }
        let (trial, number) = (lease.trial(), sitting.id.number);
        let retry = in_store(move || retry_after(&trial, &attempt, number)).await?;
        let is_halted = self.board.borrow().get(&sitting.id).is_some_and(|it| it.halt.is_some());
        let will_retry = retry.is_some() && !is_halted;
        let event = Event { trial: job.trial.clone(), outcome: outcome.clone(), will_retry };
        if self.queue.finish(&sitting.id, job, Some(event), retry).await? {
            self.metrics.count_attempt(&outcome);
            let (status, reason) = (outcome.status(), outcome.reason());
            lease.span().in_scope(|| tracing::info!(status, reason, will_retry, "ended"));
        }
        self.nudge.notify_one();
        Ok(())
    }

    /// A run whose results cannot be stored stops, so that no more is spent on it.
    async fn or_halt<T>(&self, lease: &Lease, stored: Result<T, Status>) -> Result<T, Status> {
        if let Err(status) = &stored
            && !is_transient(status)
        {
            self.halt(&lease.sitting, Halt::Failed(status.message().to_owned())).await.ok();
            self.queue.finish(&lease.sitting.id, &lease.job, None, None).await?;
            self.nudge.notify_one();
        }
        stored
    }
}

pub(crate) fn from_proto(lease: proto::Lease) -> (SittingId, Job) {
    let job =
        Job { trial: trial_from_proto(lease.trial.unwrap_or_default()), attempt: lease.attempt };
    (SittingId { run: lease.run, number: lease.sitting }, job)
}

fn to_proto(id: &SittingId, job: &Job) -> proto::Lease {
    let trial = Some(trial_to_proto(job.trial.clone()));
    proto::Lease { run: id.run.clone(), sitting: id.number, trial, attempt: job.attempt }
}

pub(crate) fn trial_from_proto(proto::Trial { arm, scenario, number }: proto::Trial) -> Trial {
    Trial { arm, scenario, number }
}

pub(crate) fn trial_to_proto(Trial { arm, scenario, number }: Trial) -> proto::Trial {
    proto::Trial { arm, scenario, number }
}
