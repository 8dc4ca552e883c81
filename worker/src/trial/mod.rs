//! One attempt at a trial: sandbox, agent, transcript, patch, check, gates.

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

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use canarygrid_gateway::{Ledger, Meter, Provider, mask};
use canarygrid_proto::Assignment;
use canarygrid_store::{Attempt, Breakdown, Outcome};
use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::task::Task;
use crate::inputs::Inputs;
use crate::{InstallError, Installer, SandboxError};

/// An attempt's files, by their paths in its folder.
type Files = BTreeMap<String, Vec<u8>>;

/// What a worker holds and no plan may carry.
pub struct Credentials {
    /// By the names that plans use.
    pub providers: HashMap<String, Provider>,
    /// The variables that a manifest or a task may ask for.
    pub secrets: HashMap<String, String>,
    pub ledger: Arc<Ledger>,
}

/// What all of a worker's trials share.
pub(crate) struct Workshop {
    pub(crate) inputs: Inputs,
    pub(crate) installer: Arc<Installer>,
    pub(crate) credentials: Credentials,
    /// Paces sandbox starts, which would otherwise swamp the engine when slots outnumber cores.
    pub(crate) starts: Semaphore,
}

struct Record {
    attempt: Attempt,
    files: Files,
}

/// Whatever goes wrong, what was spent and recorded up to then is reported.
pub(crate) async fn attempt(
    workshop: &Workshop,
    assignment: &Assignment,
    stop: &CancellationToken,
) -> (Attempt, Files) {
    let mut record = Record { attempt: Attempt::new(Outcome::Passed), files: Files::new() };
    let meter = Arc::new(Meter::new(Arc::clone(&workshop.credentials.ledger)));
    let outcome = async {
        let task =
            unless_stopped(stop, Task::fetch(workshop, assignment, Arc::clone(&meter))).await?;
        let mut sandbox = unless_stopped(stop, task.open_sandbox()).await?;
        let work = match &task.stored {
            Some(stored) => regrade::restore(&mut sandbox, stored, &mut record).await?,
            None => play::play(&task, &mut sandbox, stop, &mut record).await?,
        };
        unless_stopped(stop, async {
            match &task.scenario.harbor {
                Some(rules) => harbor::grade(&task, rules, &mut sandbox, work, &mut record).await,
                None => grading::grade(&task, &mut sandbox, work, &mut record).await,
            }
        })
        .await
    };
    let (Ok(outcome) | Err(outcome)) = outcome.await;
    let Record { mut attempt, mut files } = record;
    (attempt.outcome, attempt.ended_at, attempt.charged) =
        (outcome, Timestamp::now(), meter.spent());

    let scrub = |bytes: Vec<u8>| {
        Vec::from(
            workshop
                .credentials
                .secrets
                .values()
                .fold(bytes.into(), |bytes, secret| mask(bytes, secret)),
        )
    };
    files.values_mut().for_each(|bytes| *bytes = scrub(std::mem::take(bytes)));
    let scrubbed =
        serde_json::from_slice(&scrub(serde_json::json!(attempt).to_string().into_bytes()));
    (scrubbed.unwrap_or(attempt), files)
}

async fn unless_stopped<T>(
    stop: &CancellationToken,
    work: impl Future<Output = Result<T, Outcome>>,
) -> Result<T, Outcome> {
    stop.run_until_cancelled(work)
        .await
        .unwrap_or_else(|| Err(Outcome::broke(Breakdown::Cancelled, "the run was stopped")))
}

fn misconfigured(detail: impl ToString) -> Outcome {
    Outcome::broke(Breakdown::Misconfigured, detail)
}

impl From<SandboxError> for Outcome {
    fn from(error: SandboxError) -> Self {
        Self::broke(Breakdown::Sandbox, error)
    }
}

impl From<InstallError> for Outcome {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::Sandbox(error) => error.into(),
            other => Self::broke(Breakdown::Install, other),
        }
    }
}
