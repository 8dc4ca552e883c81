//! One worker's stream, from its hello until it goes away.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::{
    Assignment, CoordinatorMessage, FileChunk, Finished, Hello, Stop, WorkerMessage,
};
use canarygrid_scenarios::is_plain_relative;
use canarygrid_store::{Attempt, Breakdown, Outcome};
use canarygrid_wire::Spend;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tonic::{Status, Streaming};

use crate::grid::{Grid, Held};
use crate::queue::LeaseId;
use crate::run::to_proto;

/// How soon an expired lease, or a retry that has come due, is noticed.
const TICK: Duration = Duration::from_millis(500);
const MAX_ATTEMPT_BYTES: usize = 1 << 30;

type Outbox = UnboundedSender<Result<CoordinatorMessage, Status>>;

struct Session {
    grid: Arc<Grid>,
    worker: Hello,
    outbox: Outbox,
    held: HashMap<LeaseId, Held>,
}

pub(crate) async fn serve(grid: Arc<Grid>, mut inbox: Streaming<WorkerMessage>, outbox: Outbox) {
    let Ok(Some(WorkerMessage { kind: Some(FromWorker::Hello(worker)) })) = inbox.message().await
    else {
        outbox.send(Err(Status::invalid_argument("a worker's first message must be a hello"))).ok();
        return;
    };
    let mut session = Session { grid, worker, outbox, held: HashMap::new() };
    if let Err(status) = session.run(&mut inbox).await {
        session.outbox.send(Err(status)).ok();
    }
    for (_, held) in std::mem::take(&mut session.held) {
        session.lose(held, "went away");
    }
}

impl Session {
    async fn run(&mut self, inbox: &mut Streaming<WorkerMessage>) -> Result<(), Status> {
        let mut changes = self.grid.changed.subscribe();
        let mut ticks = tokio::time::interval(TICK);
        loop {
            self.fill_slots().await;
            tokio::select! {
                message = inbox.message() => match message? {
                    Some(message) => self.receive(message)?,
                    None => return Ok(()),
                },
                _ = changes.changed() => self.stop_cancelled(),
                _ = ticks.tick() => self.expire_leases(),
            }
        }
    }

    async fn fill_slots(&mut self) {
        while self.held.len() < self.worker.slots as usize
            && let Some(held) = self.grid.take().await
        {
            let (run, trial) = (&held.job.run, &held.job.trial);
            tracing::debug!(run = run.name, %trial, worker = self.worker.name, "assigned");
            self.send(ToWorker::Assignment(Assignment {
                lease: held.lease,
                run: run.name.clone(),
                trial: Some(to_proto(trial)),
                plan_json: run.plan_for(trial),
            }));
            self.held.insert(held.lease, held);
        }
    }

    /// A message about a lease that this worker no longer holds is ignored.
    fn receive(&mut self, message: WorkerMessage) -> Result<(), Status> {
        match message.kind {
            Some(FromWorker::Heartbeat(heartbeat)) => {
                let mut queue = self.grid.queue();
                for lease in
                    heartbeat.leases.into_iter().filter(|lease| self.held.contains_key(lease))
                {
                    queue.renew(lease, Instant::now());
                }
            }
            Some(FromWorker::File(chunk)) => self.append(chunk)?,
            Some(FromWorker::Finished(Finished { lease, attempt_json })) => {
                let attempt = serde_json::from_str(&attempt_json)
                    .map_err(|error| Status::invalid_argument(format!("an attempt: {error}")))?;
                if let Some(held) = self.held.remove(&lease) {
                    self.settle(held, attempt);
                }
            }
            Some(FromWorker::Hello(_)) | None => {}
        }
        Ok(())
    }

    fn append(&mut self, FileChunk { lease, path, data }: FileChunk) -> Result<(), Status> {
        let Some(held) = self.held.get_mut(&lease) else { return Ok(()) };
        let path = PathBuf::from(path);
        if !is_plain_relative(&path) {
            return Err(Status::invalid_argument(format!(
                "{path:?} is not inside an attempt's folder"
            )));
        }
        held.files.entry(path).or_default().extend(data);
        if held.files.values().map(Vec::len).sum::<usize>() > MAX_ATTEMPT_BYTES {
            return Err(Status::resource_exhausted(format!(
                "an attempt may hold {MAX_ATTEMPT_BYTES} bytes"
            )));
        }
        Ok(())
    }

    fn stop_cancelled(&self) {
        for held in self.held.values().filter(|held| held.job.run.is_cancelled()) {
            self.send(ToWorker::Stop(Stop { lease: held.lease }));
        }
    }

    fn expire_leases(&mut self) {
        let is_expired =
            |lease: &LeaseId, _: &mut Held| !self.grid.queue().is_held(*lease, Instant::now());
        let expired: Vec<_> = self.held.extract_if(is_expired).collect();
        for (lease, held) in expired {
            self.send(ToWorker::Stop(Stop { lease }));
            self.lose(held, "let its lease expire");
        }
    }

    fn lose(&self, mut held: Held, how: &str) {
        let mut attempt = Attempt::new(Outcome::broke(
            Breakdown::WorkerLost,
            format!("{} {how}", self.worker.name),
        ));
        attempt.spend = Spend::UNKNOWN;
        held.files.clear();
        self.settle(held, attempt);
    }

    /// In a task of its own, so that the disk never holds up the worker's next trial.
    fn settle(&self, held: Held, mut attempt: Attempt) {
        attempt.worker.clone_from(&self.worker.name);
        let grid = Arc::clone(&self.grid);
        tokio::spawn(async move { grid.settle(held, attempt).await });
    }

    /// A failure means that the worker is gone, which its inbox will report.
    fn send(&self, kind: ToWorker) {
        self.outbox.send(Ok(CoordinatorMessage { kind: Some(kind) })).ok();
    }
}
