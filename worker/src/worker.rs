//! The worker's stream to its coordinator. Trials carry on while it is broken.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as FromCoordinator;
use canarygrid_proto::worker_message::Kind as ToCoordinator;
use canarygrid_proto::{Assignment, Backoff, Heartbeat, Hello, Lease, Link, is_transient};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tracing::Instrument;

use crate::trial;
use crate::uplink::Uplink;
use crate::workshop::Workshop;
use crate::{Capabilities, Installer};

/// Until the coordinator says otherwise.
const HEARTBEAT: Duration = Duration::from_secs(5);

pub struct Worker {
    pub name: String,
    /// How many trials to run at once.
    pub slots: NonZero<u32>,
    pub installer: Arc<Installer>,
    pub grant: Capabilities,
}

/// A worker at work.
struct Shift {
    hello: Hello,
    workshop: Arc<Workshop>,
    drain: CancellationToken,
    trials: JoinSet<()>,
    /// By task, so that one which panics still gives up its lease. Each has the token that stops it.
    leases: HashMap<tokio::task::Id, (Lease, CancellationToken)>,
}

impl Worker {
    /// Takes trials until `drain` is cancelled and all that it holds is reported, or until the
    /// coordinator turns it away. Dropping this future ends them all.
    pub async fn work(self, link: Link, drain: CancellationToken) -> Result<(), Status> {
        let hello = Hello {
            name: self.name,
            id: uuid::Uuid::new_v4().to_string(),
            slots: self.slots.get(),
            offers_json: serde_json::json!(self.grant.offers()).to_string(),
        };
        let workshop = Arc::new(Workshop::new(Uplink::new(link), self.installer, self.grant).await);
        let mut shift =
            Shift { hello, workshop, drain, trials: JoinSet::new(), leases: HashMap::new() };
        let mut backoff = Backoff::default();
        loop {
            match shift.attend(&mut backoff).await {
                Err(status) if is_transient(&status) => {
                    if backoff.is_fresh() {
                        tracing::warn!(
                            cause = canarygrid_proto::cause(&status),
                            "no coordinator; trying again"
                        );
                    }
                }
                ended => return ended,
            }
            while let Some(ended) = shift.trials.try_join_next_with_id() {
                shift.release(ended);
            }
            if shift.is_drained() {
                return Ok(());
            }
            backoff.pause().await;
        }
    }
}

impl Shift {
    /// One stream, from hello until it breaks or the worker has drained.
    async fn attend(&mut self, backoff: &mut Backoff) -> Result<(), Status> {
        let (outbox, outgoing) = mpsc::unbounded_channel();
        outbox.send(ToCoordinator::Hello(self.hello.clone())).ok();
        let mut inbox = self.workshop.uplink.work(outgoing).await?;
        let (mut received, mut period, mut next_beat) = (0, HEARTBEAT, Instant::now());
        let mut is_draining = false;
        while !(is_draining && self.is_drained()) {
            tokio::select! {
                message = inbox.message() => {
                    match message?.ok_or_else(|| Status::unavailable("it hung up"))?.kind {
                        Some(FromCoordinator::Welcome(welcome)) => {
                            tracing::info!("connected");
                            *backoff = Backoff::default();
                            period = Duration::from_millis(welcome.heartbeat_ms.max(1).into());
                            next_beat = Instant::now();
                        }
                        Some(FromCoordinator::Assignment(assignment)) => {
                            received += 1;
                            self.take(assignment);
                        }
                        Some(FromCoordinator::Stop(stopped)) => {
                            let held = self.leases.values().filter(|(lease, _)| *lease == stopped);
                            held.for_each(|(_, stop)| stop.cancel());
                        }
                        None => {}
                    }
                }
                Some(ended) = self.trials.join_next_with_id() => {
                    self.release(ended);
                    next_beat = Instant::now();
                }
                () = self.drain.cancelled(), if !is_draining => {
                    tracing::info!(trials = self.leases.len(), "draining");
                    (is_draining, next_beat) = (true, Instant::now());
                }
                () = sleep_until(next_beat) => {
                    outbox.send(ToCoordinator::Heartbeat(self.heartbeat(received))).ok();
                    next_beat = Instant::now() + period;
                }
            }
        }
        Ok(())
    }

    fn heartbeat(&self, received: u64) -> Heartbeat {
        let draining = self.drain.is_cancelled();
        let free = u64::from(self.hello.slots).saturating_sub(self.leases.len() as u64);
        Heartbeat {
            leases: self.leases.values().map(|(lease, _)| lease.clone()).collect(),
            wanted: received + if draining { 0 } else { free },
            draining,
            installed: self.workshop.installed(),
        }
    }

    fn take(&mut self, assignment: Assignment) {
        let lease = assignment.lease.clone().unwrap_or_default();
        if self.leases.values().any(|(held, _)| *held == lease) {
            return;
        }
        let trial = crate::uplink::trial_of(&lease).id();
        let span = tracing::info_span!("attempt", run = lease.run, trial, attempt = lease.attempt);
        let stop = CancellationToken::new();
        let work = carry_out(Arc::clone(&self.workshop), assignment, lease.clone(), stop.clone());
        self.leases.insert(self.trials.spawn(work.instrument(span)).id(), (lease, stop));
    }

    fn release(&mut self, ended: Result<(tokio::task::Id, ()), tokio::task::JoinError>) {
        self.leases.remove(&ended.map_or_else(|panic| panic.id(), |(task, ())| task));
    }

    fn is_drained(&self) -> bool {
        self.drain.is_cancelled() && self.leases.is_empty()
    }
}

/// The slot stays taken, and the lease renewed, until a coordinator has stored the attempt.
async fn carry_out(
    workshop: Arc<Workshop>,
    assignment: Assignment,
    lease: Lease,
    stop: CancellationToken,
) {
    tracing::info!("started");
    let record = trial::attempt(&workshop, &assignment, &lease, &stop).await;
    let outcome = &record.attempt.outcome;
    let (status, reason) = (outcome.status(), outcome.reason());
    match workshop.uplink.report(&lease, workshop.grant.pack(record)).await {
        Ok(true) => tracing::info!(status, reason, "acknowledged"),
        Ok(false) => tracing::warn!(status, reason, "too late: the lease had run out"),
        Err(refusal) => tracing::error!(cause = refusal.message(), "the report was refused"),
    }
}
