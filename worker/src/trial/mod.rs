//! One attempt at a trial: sandbox, agent, transcript, patch, check, gates.

mod account;
mod agent;
mod gates;
mod graders;
mod grading;
mod harbor;
mod layout;
mod outcome;
mod overlay;
mod play;
mod regrade;
mod task;
mod workspace;

use std::collections::BTreeMap;
use std::sync::Arc;

use canarygrid_gateway::Meter;
use canarygrid_proto::{Assignment, Lease};
use canarygrid_store::{Attempt, InfraError, Outcome, RunOptions};
use futures::FutureExt;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use self::task::Task;
use crate::uplink::Account;
use crate::workshop::Workshop;
use crate::{InstallError, SandboxError};

/// An attempt's files, by their paths in its folder.
type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone)]
pub(crate) struct Record {
    pub(crate) attempt: Attempt,
    pub(crate) files: Files,
}

/// Whatever goes wrong, what was spent and recorded up to then is reported.
pub(crate) async fn attempt(
    workshop: &Workshop,
    assignment: &Assignment,
    lease: &Lease,
    stop: &CancellationToken,
) -> Record {
    let mut record = Record { attempt: Attempt::new(Outcome::Passed), files: Files::new() };
    let RunOptions { budget, prices, .. } = match serde_json::from_str(&assignment.terms_json) {
        Ok(terms) => terms,
        Err(error) => return Record { attempt: Attempt::new(misconfigured(error)), ..record },
    };
    let account = Arc::new(Account(workshop.uplink.clone(), lease.clone()));
    let meter = Arc::new(Meter::new(budget, prices, account));
    let work = async {
        let task = Task::fetch(workshop, assignment, lease, Arc::clone(&meter));
        carry_through(&unless_stopped(stop, task).await?, stop, &mut record).await
    };
    let (Ok(outcome) | Err(outcome)) = tokio::select! {
        outcome = work => outcome,
        never = meter.keep_ledger() => match never {},
    };
    let attempt = &mut record.attempt;
    (attempt.outcome, attempt.ended_at, attempt.charged) =
        (outcome, Timestamp::now(), meter.spent());
    record
}

async fn carry_through(
    task: &Task<'_>,
    stop: &CancellationToken,
    record: &mut Record,
) -> Result<Outcome, Outcome> {
    let mut sandbox = unless_stopped(stop, task.open_sandbox()).await?;
    let work = match &task.stored {
        Some(stored) => regrade::restore(task, &mut sandbox, stored, record).await?,
        None => play::play(task, &mut sandbox, stop, record).await?,
    };
    unless_stopped(stop, async {
        match &task.scenario.harbor {
            Some(rules) => harbor::grade(task, rules, &mut sandbox, work, record).await,
            None => grading::grade(task, &mut sandbox, work, record).await,
        }
    })
    .await
}

/// Boxes `work`, which each layer of future around it would otherwise copy on the stack.
fn unless_stopped<T>(
    stop: &CancellationToken,
    work: impl Future<Output = Result<T, Outcome>>,
) -> impl Future<Output = Result<T, Outcome>> {
    let stopped = || Err(Outcome::broke(InfraError::Cancelled, "the run was stopped"));
    stop.run_until_cancelled(Box::pin(work)).map(move |ended| ended.unwrap_or_else(stopped))
}

pub(crate) fn misconfigured(detail: impl ToString) -> Outcome {
    Outcome::broke(InfraError::Misconfigured, detail)
}

impl From<SandboxError> for Outcome {
    fn from(error: SandboxError) -> Self {
        Self::broke(InfraError::Sandbox, error)
    }
}

impl From<InstallError> for Outcome {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::Sandbox(error) => error.into(),
            lack @ InstallError::Lacks { .. } => misconfigured(lack),
            other => Self::broke(InfraError::Install, other),
        }
    }
}
