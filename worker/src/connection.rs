//! This module runs the worker's stream to its coordinator. It starts an attempt for each
//! assignment that arrives, and sends the heartbeats that renew the leases and ask for more trials.
//!
//! If the stream breaks, the attempts go on while the worker opens a new one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use canarygrid_proto::coordinator_message::Kind as FromCoordinator;
use canarygrid_proto::worker_message::Kind as ToCoordinator;
use canarygrid_proto::{Assignment, Backoff, Heartbeat, Hello, Lease, is_transient};
use canarygrid_store::Trial;
use tokio::sync::mpsc;
use tokio::task::{Id as TaskId, JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tracing::{Instrument, Span};

use crate::context::WorkerContext;
use crate::trial;

/// The worker uses this interval until the coordinator's welcome sets another.
const DEFAULT_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);

/// A worker's connection to its coordinator, and the attempts that it is running.
pub(crate) struct Connection {
    hello: Hello,
    context: Arc<WorkerContext>,
    /// Once this is cancelled, the worker asks for no more trials.
    drain: CancellationToken,
    backoff: Backoff,
    tasks: JoinSet<()>,
    /// The key is the task's id, so that even a task which panics gives up its lease.
    attempts: HashMap<TaskId, RunningAttempt>,
}

/// An attempt that has been assigned and not yet reported.
struct RunningAttempt {
    lease: Lease,
    /// Cancelling this makes the attempt end early.
    stop: CancellationToken,
}

impl Connection {
    /// Returns a connection that is not open yet, and that introduces the worker with `hello`.
    pub(crate) fn new(hello: Hello, context: WorkerContext, drain: CancellationToken) -> Self {
        Self {
            hello,
            context: Arc::new(context),
            drain,
            backoff: Backoff::default(),
            tasks: JoinSet::new(),
            attempts: HashMap::new(),
        }
    }

    /// Opens one stream after another, until the worker has drained or the coordinator refuses it.
    pub(crate) async fn run(mut self) -> Result<(), Status> {
        loop {
            let Err(status) = self.run_stream().await else {
                return Ok(());
            };
            if !is_transient(&status) {
                return Err(status);
            }
            if self.backoff.is_fresh() {
                let cause = canarygrid_proto::cause(&status);
                tracing::warn!(cause, "no coordinator; trying again");
            }

            while let Some(result) = self.tasks.try_join_next_with_id() {
                self.forget_attempt(result);
            }
            if self.is_drained() {
                return Ok(());
            }
            self.backoff.pause().await;
        }
    }

    /// Runs one stream, from the hello until the stream breaks or the worker has drained.
    async fn run_stream(&mut self) -> Result<(), Status> {
        let (sender, outgoing) = mpsc::unbounded_channel();
        sender.send(ToCoordinator::Hello(self.hello.clone())).ok();
        let mut incoming =
            self.context.client.open_stream(self.context.limits.as_ref(), outgoing).await?;

        let mut assignments_received = 0;
        let mut heartbeat_interval = DEFAULT_HEARTBEAT_INTERVAL;
        let mut next_heartbeat = Instant::now();
        let mut is_draining = false;

        while !(is_draining && self.is_drained()) {
            tokio::select! {
                message = incoming.message() => {
                    let message = message?.ok_or_else(|| Status::unavailable("it hung up"))?;
                    match message.kind {
                        Some(FromCoordinator::Welcome(welcome)) => {
                            tracing::info!("connected");
                            self.backoff = Backoff::default();
                            let milliseconds = welcome.heartbeat_ms.max(1);
                            heartbeat_interval = Duration::from_millis(milliseconds.into());
                            next_heartbeat = Instant::now();
                        }
                        Some(FromCoordinator::Assignment(assignment)) => {
                            assignments_received += 1;
                            self.start_attempt(assignment);
                        }
                        Some(FromCoordinator::Stop(lease)) => self.stop_attempt(&lease),
                        None => {}
                    }
                }
                Some(result) = self.tasks.join_next_with_id() => {
                    self.forget_attempt(result);
                    // A slot is free, and the heartbeat asks for a trial to fill it.
                    next_heartbeat = Instant::now();
                }
                () = self.drain.cancelled(), if !is_draining => {
                    tracing::info!(trials = self.attempts.len(), "draining");
                    is_draining = true;
                    next_heartbeat = Instant::now();
                }
                () = sleep_until(next_heartbeat) => {
                    let heartbeat = self.build_heartbeat(assignments_received);
                    sender.send(ToCoordinator::Heartbeat(heartbeat)).ok();
                    next_heartbeat = Instant::now() + heartbeat_interval;
                }
            }
        }
        Ok(())
    }

    fn build_heartbeat(&self, assignments_received: u64) -> Heartbeat {
        let draining = self.drain.is_cancelled();
        let free_slots = u64::from(self.hello.slots).saturating_sub(self.attempts.len() as u64);
        let more_wanted = if draining { 0 } else { free_slots };
        Heartbeat {
            leases: self.attempts.values().map(|attempt| attempt.lease.clone()).collect(),
            // This is a total for the whole stream, so an assignment on its way is not counted
            // twice.
            wanted: assignments_received + more_wanted,
            draining,
            installed: self.context.installed_releases(),
        }
    }

    /// Starts a task for the assignment, unless one is already running under the same lease.
    fn start_attempt(&mut self, assignment: Assignment) {
        let lease = assignment.lease.clone().unwrap_or_default();
        if self.attempts.values().any(|attempt| attempt.lease == lease) {
            return;
        }

        let stop = CancellationToken::new();
        let context = Arc::clone(&self.context);
        let work = run_and_report(context, assignment, lease.clone(), stop.clone());
        let task = self.tasks.spawn(work.instrument(build_log_span(&lease)));
        self.attempts.insert(task.id(), RunningAttempt { lease, stop });
    }

    fn stop_attempt(&self, lease: &Lease) {
        for attempt in self.attempts.values() {
            if attempt.lease == *lease {
                attempt.stop.cancel();
            }
        }
    }

    /// Frees the slot of a task that has ended, and stops renewing its lease.
    fn forget_attempt(&mut self, result: Result<(TaskId, ()), JoinError>) {
        let task = match result {
            Ok((task, ())) => task,
            Err(error) => error.id(),
        };
        self.attempts.remove(&task);
    }

    fn is_drained(&self) -> bool {
        self.drain.is_cancelled() && self.attempts.is_empty()
    }
}

fn build_log_span(lease: &Lease) -> Span {
    let canarygrid_proto::Trial { arm, scenario, number } = lease.trial.clone().unwrap_or_default();
    let trial = Trial { arm, scenario, number }.id();
    tracing::info_span!("attempt", run = lease.run, trial, attempt = lease.attempt)
}

/// Runs one attempt and reports it. The slot stays taken, and the lease is renewed, until a
/// coordinator has stored the report.
async fn run_and_report(
    context: Arc<WorkerContext>,
    assignment: Assignment,
    lease: Lease,
    stop: CancellationToken,
) {
    tracing::info!("started");
    let mut report = trial::run_attempt(&context, &assignment, &lease, &stop).await;
    let mut packed = report.pack(context.capabilities.secret_mask()).await;
    if let Err(error) = packed {
        report.lose_files(error);
        packed = report.pack(context.capabilities.secret_mask()).await;
    }
    let packed = match packed {
        Ok(packed) => packed,
        Err(error) => return tracing::error!(cause = error.detail, "no report can be made"),
    };
    let status = report.attempt.outcome.status();
    let reason = report.attempt.outcome.reason();

    match context.client.report(&lease, &packed).await {
        Ok(true) => tracing::info!(status, reason, "acknowledged"),
        Ok(false) => tracing::warn!(status, reason, "too late: the lease had run out"),
        Err(refusal) => tracing::error!(cause = refusal.message(), "the report was refused"),
    }
}
