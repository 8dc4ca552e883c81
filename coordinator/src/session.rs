//! One worker's stream. It holds no state that matters: leases outlast it, and move with the
//! worker to whichever coordinator it reaches next.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::{CoordinatorMessage, Heartbeat, Hello, Lease, Welcome, WorkerMessage};
use canarygrid_store::Halt;
use futures::future::try_join_all;
use tokio::sync::{mpsc, watch};
use tonic::{Status, Streaming};

use crate::attempts::from_proto;
use crate::grid::{Grid, locked};
use crate::queue::{Presence, Renewal, SittingId};
use crate::scheduler::Tally;

const MAX_SLOTS: u32 = 10_000;
/// A worker that misses this many heartbeats is no longer listed.
const MISSED_HEARTBEATS: u32 = 3;

/// Unbounded, so a stalled worker holds nothing up. Its slots bound the backlog.
pub(crate) type Outbox = mpsc::UnboundedSender<Result<CoordinatorMessage, Status>>;

struct Session {
    grid: Arc<Grid>,
    outbox: Outbox,
    /// The worker, and how many assignments it wants in all.
    demand: watch::Sender<(Presence, u64)>,
    sent: AtomicU64,
    /// Only so that a cancellation need not wait for a heartbeat.
    held: Mutex<HashSet<Lease>>,
}

pub(crate) async fn serve(grid: Arc<Grid>, mut inbox: Streaming<WorkerMessage>, outbox: Outbox) {
    let worker = match greet(&mut inbox).await {
        Ok(worker) => worker,
        Err(refusal) => return drop(outbox.send(Err(refusal))),
    };
    tracing::info!(worker = worker.name, slots = worker.slots, "a worker connected");
    let demand = watch::Sender::new((worker.clone(), 0));
    let session = Session { grid, outbox, demand, sent: AtomicU64::new(0), held: Mutex::default() };
    let heartbeat_ms = session.grid.heartbeat().as_millis() as u32;
    session.send(ToWorker::Welcome(Welcome { heartbeat_ms }));
    tokio::select! {
        () = session.listen(&mut inbox) => {}
        () = session.supply() => {}
    }
    tracing::info!(worker = worker.name, "a worker left");
    session.grid.queue.announce(&worker, Duration::ZERO).await.ok();
}

async fn greet(inbox: &mut Streaming<WorkerMessage>) -> Result<Presence, Status> {
    let Some(WorkerMessage { kind: Some(FromWorker::Hello(hello)) }) = inbox.message().await?
    else {
        return Err(Status::invalid_argument("a worker's first message must be a hello"));
    };
    let Hello { name, id, slots, offers_json } = hello;
    if id.is_empty() || !(1..=MAX_SLOTS).contains(&slots) {
        return Err(Status::invalid_argument(format!(
            "a worker needs an id and 1 to {MAX_SLOTS} slots"
        )));
    }
    let offers = crate::transfer::parse("the offers", &offers_json)?.unwrap_or_default();
    Ok(Presence { id, name, slots, offers, ..Presence::default() })
}

impl Session {
    /// Ends when the worker hangs up, or is silent for so long that its leases are gone anyway.
    async fn listen(&self, inbox: &mut Streaming<WorkerMessage>) {
        while let Ok(Ok(Some(message))) =
            tokio::time::timeout(self.grid.lease, inbox.message()).await
        {
            if let Some(FromWorker::Heartbeat(heartbeat)) = message.kind
                && let Err(status) = self.hear(heartbeat).await
            {
                tracing::debug!(cause = status.message(), "a heartbeat was not passed on");
            }
        }
    }

    async fn hear(&self, heartbeat: Heartbeat) -> Result<(), Status> {
        let Heartbeat { leases, wanted, draining, installed } = heartbeat;
        self.demand.send_modify(|(worker, demand)| {
            (worker.busy, worker.draining) = (leases.len() as u32, draining);
            worker.installed = installed.into_iter().collect();
            *demand = wanted.min(self.sent.load(Ordering::Relaxed) + u64::from(worker.slots));
        });
        *locked(&self.held) = leases.iter().cloned().collect();
        let worker = self.demand.borrow().0.clone();
        self.grid.queue.announce(&worker, self.grid.heartbeat() * MISSED_HEARTBEATS).await?;
        try_join_all(leases.into_iter().map(|lease| self.renew(lease, &worker.id))).await.map(drop)
    }

    async fn renew(&self, lease: Lease, owner: &str) -> Result<(), Status> {
        let (id, job) = from_proto(lease.clone());
        let may_go_on = match self.grid.queue.renew(&id, &job, owner).await? {
            Renewal::Held => !self.is_stopped(&id),
            Renewal::Lost => false,
            Renewal::Unknown => self.grid.revive(&id).await?,
        };
        if !may_go_on {
            self.send(ToWorker::Stop(lease));
        }
        Ok(())
    }

    fn is_stopped(&self, id: &SittingId) -> bool {
        let board = self.grid.board.borrow();
        let halt = board.get(id).and_then(|standing| standing.halt.as_ref());
        halt.is_some_and(|halt| *halt != Halt::BudgetSpent)
    }

    async fn supply(&self) {
        let (mut board, mut demand) = (self.grid.board.subscribe(), self.demand.subscribe());
        let mut tally = Tally::default();
        loop {
            if let Err(status) = self.fill_slots(&mut tally).await {
                tracing::debug!(cause = status.message(), "nothing could be assigned");
            }
            tokio::select! {
                _ = demand.changed() => tally.forget_all_but(&self.grid.board.borrow()),
                _ = board.changed() => {}
            }
            let is_stopped = |lease: &Lease| {
                self.is_stopped(&SittingId { run: lease.run.clone(), number: lease.sitting })
            };
            locked(&self.held)
                .extract_if(is_stopped)
                .for_each(|lease| self.send(ToWorker::Stop(lease)));
        }
    }

    async fn fill_slots(&self, tally: &mut Tally) -> Result<(), Status> {
        while self.sent.load(Ordering::Relaxed) < self.demand.borrow().1 {
            let worker = self.demand.borrow().0.clone();
            let Some(assignment) = self.grid.assign(&worker, tally).await? else { break };
            self.sent.fetch_add(1, Ordering::Relaxed);
            locked(&self.held).extend(assignment.lease.clone());
            self.send(ToWorker::Assignment(assignment));
        }
        Ok(())
    }

    /// A failure means that the worker is gone, which its inbox will report.
    fn send(&self, kind: ToWorker) {
        self.outbox.send(Ok(CoordinatorMessage { kind: Some(kind) })).ok();
    }
}
