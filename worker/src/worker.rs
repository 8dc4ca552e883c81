//! The worker's stream to its coordinator.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::Arc;

use canarygrid_proto::coordinator_message::Kind as FromCoordinator;
use canarygrid_proto::worker_message::Kind as ToCoordinator;
use canarygrid_proto::workers_client::WorkersClient;
use canarygrid_proto::{
    Assignment, CHUNK_BYTES, FileChunk, Finished, HEARTBEAT, Heartbeat, Hello, WorkerMessage,
};
use futures::StreamExt;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::Status;
use tonic::transport::Channel;

use crate::Installer;
use crate::inputs::Inputs;
use crate::trial::{self, Credentials, Workshop};

pub struct Worker {
    pub name: String,
    /// How many trials to run at once.
    pub slots: NonZero<u32>,
    pub installer: Arc<Installer>,
    pub credentials: Credentials,
}

impl Worker {
    /// Takes trials until the coordinator ends the stream. Dropping this future ends them all.
    pub async fn work(self, channel: Channel) -> Result<(), Status> {
        let mut coordinator = WorkersClient::new(channel);
        let workshop = Arc::new(Workshop {
            inputs: Inputs::new(coordinator.clone(), Arc::clone(&self.installer)),
            installer: self.installer,
            credentials: self.credentials,
            starts: Semaphore::new(
                2 * std::thread::available_parallelism().map_or(1, NonZero::get),
            ),
        });
        let (outbox, outgoing) = mpsc::channel(8);
        outbox
            .send(ToCoordinator::Hello(Hello { name: self.name, slots: self.slots.get() }))
            .await
            .ok();
        let outgoing = ReceiverStream::new(outgoing).map(|kind| WorkerMessage { kind: Some(kind) });
        let mut inbox = coordinator.work(outgoing).await?.into_inner();

        let mut trials = JoinSet::new();
        // By task, so that one which panics still gives up its lease. Dropping a guard stops its trial.
        let mut leases: HashMap<tokio::task::Id, (u64, DropGuard)> = HashMap::new();
        let mut heartbeats = tokio::time::interval(HEARTBEAT);
        loop {
            tokio::select! {
                message = inbox.message() => match message?.map(|message| message.kind) {
                    Some(Some(FromCoordinator::Assignment(assignment))) => {
                        let (lease, stop) = (assignment.lease, CancellationToken::new());
                        let task = trials.spawn(carry_out(Arc::clone(&workshop), assignment, stop.clone(), outbox.clone()));
                        leases.insert(task.id(), (lease, stop.drop_guard()));
                    }
                    Some(Some(FromCoordinator::Stop(stop))) => leases.retain(|_, (lease, _)| *lease != stop.lease),
                    Some(None) => {}
                    None => return Ok(()),
                },
                Some(ended) = trials.join_next_with_id() => {
                    leases.remove(&ended.map_or_else(|panic| panic.id(), |(task, ())| task));
                }
                _ = heartbeats.tick() => {
                    let leases = leases.values().map(|(lease, _)| *lease).collect();
                    outbox.send(ToCoordinator::Heartbeat(Heartbeat { leases })).await.ok();
                }
            }
        }
    }
}

async fn carry_out(
    workshop: Arc<Workshop>,
    assignment: Assignment,
    stop: CancellationToken,
    outbox: mpsc::Sender<ToCoordinator>,
) {
    let lease = assignment.lease;
    let (attempt, files) = trial::attempt(&workshop, &assignment, &stop).await;
    for (path, bytes) in files {
        // An empty file still needs one chunk.
        for data in bytes.chunks(CHUNK_BYTES).chain(bytes.is_empty().then_some(&[][..])) {
            outbox
                .send(ToCoordinator::File(FileChunk {
                    lease,
                    path: path.clone(),
                    data: data.to_vec(),
                }))
                .await
                .ok();
        }
    }
    let attempt_json = serde_json::json!(attempt).to_string();
    outbox.send(ToCoordinator::Finished(Finished { lease, attempt_json })).await.ok();
}
