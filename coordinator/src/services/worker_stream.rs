//! This module serves the stream that one worker keeps open. Heartbeats come in on it, and
//! assignments and requests to stop go out.
//!
//! The stream holds no state that matters. Leases are in the queue, so they outlast the stream and
//! move with the worker to whichever coordinator it reaches next.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as ToWorker;
use canarygrid_proto::worker_message::Kind as FromWorker;
use canarygrid_proto::{CoordinatorMessage, Heartbeat, Hello, Lease, Welcome, WorkerMessage};
use canarygrid_store::{Features, Halt, WorkerLimits};
use futures::future::try_join_all;
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;
use tonic::{Status, Streaming};

use super::parse::parse_capabilities;
use crate::mutex::lock;
use crate::proto_conversions::{job_of_lease, submission_of_lease};
use crate::queue::{Renewal, SubmissionId, WorkerInfo};
use crate::scheduler::AssignmentCounts;
use crate::state::CoordinatorState;
use crate::{attempts, submissions};

const MAX_SLOTS: u32 = 10_000;
/// A worker that misses this many heartbeats is no longer listed.
const MISSED_HEARTBEATS: u32 = 3;

/// The messages on their way to a worker. The channel is unbounded, so that a stalled worker holds
/// nothing up. The worker's slots limit how many messages can wait.
type Outbox = mpsc::UnboundedSender<Result<CoordinatorMessage, Status>>;

/// Serves a worker until it hangs up. `declared_features` and `limits` come from its request.
pub(super) async fn serve_worker(
    state: Arc<CoordinatorState>,
    declared_features: Features,
    limits: Option<WorkerLimits>,
    mut inbox: Streaming<WorkerMessage>,
    outbox: Outbox,
) {
    // This coordinator could not read the plan of a run whose feature only the worker has.
    let features = declared_features.intersection(&state.features);
    let worker = match receive_hello(&mut inbox, features).await {
        Ok(worker) => WorkerInfo { limits, ..worker },
        Err(refusal) => {
            outbox.send(Err(refusal)).ok();
            return;
        }
    };
    tracing::info!(worker = worker.name, slots = worker.slots, "a worker connected");

    let stream = WorkerStream::new(Arc::clone(&state), worker.clone(), outbox);
    let heartbeat_ms = state.heartbeat_interval().as_millis() as u32;
    stream.send(ToWorker::Welcome(Welcome { heartbeat_ms }));
    tokio::select! {
        () = stream.receive_heartbeats(&mut inbox) => {}
        () = stream.send_assignments_and_stops() => {}
    }

    tracing::info!(worker = worker.name, "a worker left");
    // Listing the worker for no time takes it off the list.
    state.queue.announce_worker(&worker, Duration::ZERO).await.ok();
}

async fn receive_hello(
    inbox: &mut Streaming<WorkerMessage>,
    features: Features,
) -> Result<WorkerInfo, Status> {
    let first_message = inbox.message().await?.and_then(|message| message.kind);
    let Some(FromWorker::Hello(Hello { name, id, slots, offers_json })) = first_message else {
        return Err(Status::invalid_argument("a worker's first message must be a hello"));
    };
    if id.is_empty() || !(1..=MAX_SLOTS).contains(&slots) {
        let problem = format!("a worker needs an id and 1 to {MAX_SLOTS} slots");
        return Err(Status::invalid_argument(problem));
    }

    let capabilities = parse_capabilities(&offers_json)?;
    Ok(WorkerInfo { id, name, slots, capabilities, features, ..WorkerInfo::default() })
}

/// The coordinator's end of one worker's stream.
struct WorkerStream {
    state: Arc<CoordinatorState>,
    outbox: Outbox,
    demand: watch::Sender<WorkerDemand>,
    assignments_sent: AtomicU64,
    /// The worker's leases are known here only so that a cancellation need not wait for a heartbeat.
    held_leases: Mutex<HashSet<Lease>>,
}

/// What a worker said about itself in its latest heartbeat.
struct WorkerDemand {
    worker: WorkerInfo,
    /// This counts from the start of the stream, so it includes the assignments already sent.
    assignments_wanted: u64,
}

impl WorkerStream {
    fn new(state: Arc<CoordinatorState>, worker: WorkerInfo, outbox: Outbox) -> Self {
        Self {
            state,
            outbox,
            demand: watch::Sender::new(WorkerDemand { worker, assignments_wanted: 0 }),
            assignments_sent: AtomicU64::new(0),
            held_leases: Mutex::default(),
        }
    }

    /// Returns when the worker hangs up, or has been silent for so long that its leases have expired.
    async fn receive_heartbeats(&self, inbox: &mut Streaming<WorkerMessage>) {
        while let Ok(Ok(Some(message))) = timeout(self.state.lease_duration, inbox.message()).await
        {
            if let Some(FromWorker::Heartbeat(heartbeat)) = message.kind
                && let Err(error) = self.handle_heartbeat(heartbeat).await
            {
                tracing::debug!(cause = error.message(), "a heartbeat was not passed on");
            }
        }
    }

    async fn handle_heartbeat(&self, heartbeat: Heartbeat) -> Result<(), Status> {
        let Heartbeat { leases, wanted, draining, installed } = heartbeat;
        self.demand.send_modify(|demand| {
            demand.worker.busy = leases.len() as u32;
            demand.worker.draining = draining;
            demand.worker.installed = installed.into_iter().collect();

            let most_allowed = self.assignments_sent() + u64::from(demand.worker.slots);
            demand.assignments_wanted = wanted.min(most_allowed);
        });
        *lock(&self.held_leases) = leases.iter().cloned().collect();

        let worker = self.worker();
        let listed_for = self.state.heartbeat_interval() * MISSED_HEARTBEATS;
        self.state.queue.announce_worker(&worker, listed_for).await?;

        try_join_all(leases.into_iter().map(|lease| self.renew_or_stop(lease, &worker.id))).await?;
        Ok(())
    }

    /// Renews a lease, or tells the worker to stop the attempt if it may not continue.
    async fn renew_or_stop(&self, lease: Lease, owner: &str) -> Result<(), Status> {
        let id = submission_of_lease(&lease);
        let may_continue = match self.state.queue.renew(&id, &job_of_lease(&lease), owner).await? {
            Renewal::Renewed => !self.must_stop_attempts_of(&id),
            Renewal::Lost => false,
            Renewal::UnknownSubmission => submissions::rebuild_queue(&self.state, &id).await?,
        };
        if !may_continue {
            self.send(ToWorker::Stop(lease));
        }
        Ok(())
    }

    fn must_stop_attempts_of(&self, id: &SubmissionId) -> bool {
        match self.state.halt_reason(id) {
            Some(Halt::Cancelled | Halt::Failed(_)) => true,
            // When the budget is spent, attempts end by themselves at their next model call.
            Some(Halt::BudgetSpent) | None => false,
        }
    }

    /// Acts on each heartbeat and on each change in the queue, and never returns.
    async fn send_assignments_and_stops(&self) {
        let mut snapshots = self.state.subscribe_to_snapshots();
        let mut demand = self.demand.subscribe();
        let mut counts = AssignmentCounts::default();
        loop {
            if let Err(error) = self.fill_free_slots(&mut counts).await {
                tracing::debug!(cause = error.message(), "nothing could be assigned");
            }
            tokio::select! {
                _ = demand.changed() => counts.forget_closed_runs(&self.state.snapshot()),
                _ = snapshots.changed() => {}
            }
            self.stop_attempts_of_halted_runs();
        }
    }

    async fn fill_free_slots(&self, counts: &mut AssignmentCounts) -> Result<(), Status> {
        while self.assignments_sent() < self.demand.borrow().assignments_wanted {
            let worker = self.worker();
            let Some(assignment) = attempts::assign_next(&self.state, &worker, counts).await?
            else {
                break;
            };
            self.assignments_sent.fetch_add(1, Ordering::Relaxed);
            lock(&self.held_leases).extend(assignment.lease.clone());
            self.send(ToWorker::Assignment(assignment));
        }
        Ok(())
    }

    fn stop_attempts_of_halted_runs(&self) {
        let mut held_leases = lock(&self.held_leases);
        let to_stop =
            held_leases.extract_if(|lease| self.must_stop_attempts_of(&submission_of_lease(lease)));
        for lease in to_stop {
            self.send(ToWorker::Stop(lease));
        }
    }

    fn worker(&self) -> WorkerInfo {
        self.demand.borrow().worker.clone()
    }

    fn assignments_sent(&self) -> u64 {
        self.assignments_sent.load(Ordering::Relaxed)
    }

    fn send(&self, kind: ToWorker) {
        // Sending fails only if the worker is gone, and `receive_heartbeats` notices that.
        self.outbox.send(Ok(CoordinatorMessage { kind: Some(kind) })).ok();
    }
}
